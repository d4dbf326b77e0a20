import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { encode } from 'uqr';
import { useAccount } from '../account/account';
import { SERVER_URL } from '../account/server';
import { Copyable } from '../parts/copy';
import { useCloseDialog } from '../parts/dialog';
import { Origin } from '../parts/origin';
import { Notice } from '../parts/states';
import { Deadline, useNow } from '../parts/time';
import { useDevices } from './queries';

const OWN_MACHINE = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

export function Invitation({
  of: { code, url, expiresAt },
}: {
  of: Schemas['Enrollment'];
}): ReactNode {
  const { deviceId } = useAccount();
  const close = useCloseDialog();
  const mine = useDevices().data?.filter(({ enrolledBy }) => enrolledBy === deviceId) ?? [];
  const [before] = useState(mine);
  const joined = mine.find(({ id }) => !before.some((it) => it.id === id));
  const isExpired = useNow() > Date.parse(expiresAt);
  // The server may not know the name that this browser has reached it by.
  const reachable = [new URL(url), new URL(`enroll#${code}`, SERVER_URL)].find(
    ({ hostname }) => !OWN_MACHINE.test(hostname),
  );

  if (joined || isExpired)
    return (
      <>
        <div role="status">
          {joined ? (
            <Notice tone="good">
              <Origin id={joined.id} /> has joined.
            </Notice>
          ) : (
            <Notice tone="warn">The code has expired.</Notice>
          )}
        </div>
        <div className="actions">
          <button className="primary" autoFocus onClick={close}>
            Done
          </button>
        </div>
      </>
    );
  return (
    <>
      {reachable ? <QrCode text={reachable.href} /> : <OutOfReach />}
      {reachable && (
        <p>
          Scan it with the new device, which must be able to reach <strong>{reachable.host}</strong>
          , or open the link there.
        </p>
      )}
      {reachable?.protocol === 'http:' && (
        <Notice tone="warn">
          This address has no TLS, so use it only on a network that you trust. A phone needs HTTPS
          to install the console and to get notifications.
        </Notice>
      )}
      <Copyable label="link" text={reachable?.href ?? url} />
      <small>
        It works once, and expires <Deadline at={expiresAt} />. On an iPhone, first add the console
        to the home screen, and type the code there: <code>{code}</code>
      </small>
    </>
  );
}

function OutOfReach(): ReactNode {
  return (
    <Notice tone="warn">
      <div className="stack">
        <strong>A phone cannot reach this server yet, so a QR code would not work.</strong>
        <p>
          Its address works only on this machine. Restart it in one of these ways, and make a new
          code:
        </p>
        <ul>
          <li>
            On a private network or VPN that the phone is on:{' '}
            <code>THROUGHLINE_HOST=&lt;this machine's address there&gt;</code>
          </li>
          <li>
            Behind a proxy with HTTPS, which notifications need:{' '}
            <code>THROUGHLINE_PUBLIC_URL=https://&lt;name&gt;</code> and{' '}
            <code>THROUGHLINE_TRUST_PROXY=127.0.0.1</code>
          </li>
        </ul>
        <p>The link works in another browser on this machine.</p>
      </div>
    </Notice>
  );
}

function QrCode({ text }: { text: string }): ReactNode {
  const { data, size } = encode(text, { ecc: 'M', border: 4 });
  const squares = data.flatMap((row, y) =>
    row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')),
  );
  return (
    <svg
      className="qr"
      viewBox={`0 0 ${size} ${size}`}
      role="img"
      aria-label="QR code of the link"
      shapeRendering="crispEdges"
    >
      <path d={squares.join('')} />
    </svg>
  );
}
