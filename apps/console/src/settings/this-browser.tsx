import { useSyncExternalStore, type ReactNode } from 'react';
import { rolesOf, useAccount } from '../account/account';
import { dropToken } from '../account/token';
import { Scopes } from '../devices/scopes';
import { Confirm, DialogButton } from '../parts/dialog';
import { Origin } from '../parts/origin';
import { Facts, Page, Section } from '../parts/page';
import { Store } from '../parts/store';
import { Notifications } from './notifications';

export function ThisBrowser(): ReactNode {
  const { client, me, deviceId } = useAccount();
  const signOut = async (): Promise<void> => {
    await client.revokeDevice(deviceId);
    dropToken(client.token ?? '', 'left');
  };
  const confirmation = (
    <Confirm title="Sign out?" verb="Sign out" perform={signOut}>
      <p>
        This browser is revoked as a device, and runs that it began are cancelled. The devices and
        pairings that it added stay. To come back, it needs a new link.
      </p>
    </Confirm>
  );
  return (
    <Page title="Settings">
      <Notifications />
      <Install />
      <Section
        title="This browser"
        actions={<DialogButton dialog={confirmation}>Sign out…</DialogButton>}
      >
        <Facts
          of={{
            Device: <Origin id={deviceId} />,
            Server: client.url,
            Roles: rolesOf(me).join(', '),
            Scopes: <Scopes of={me.scopes} />,
          }}
        />
      </Section>
      <small>
        <a href="licenses.txt">Licences of the libraries in this page</a>
      </small>
    </Page>
  );
}

interface Prompt extends Event {
  prompt(): Promise<unknown>;
}

// A browser offers installation early on, so we keep its offer. The offer works only once.
const offer = new Store<{ prompt?: Prompt }>({});
addEventListener('beforeinstallprompt', (event) => offer.update({ prompt: event as Prompt }));

function Install(): ReactNode {
  const { prompt } = useSyncExternalStore(offer.subscribe, offer.read);
  const install = (): void => {
    void prompt?.prompt();
    offer.update({ prompt: undefined });
  };
  if (matchMedia('(display-mode: standalone)').matches) return null;
  return (
    <Section title="Install" actions={prompt && <button onClick={install}>Install</button>}>
      <p>
        {isSecureContext
          ? "The console can have a window and an icon of its own. In the browser's menu, choose “Install” or “Add to Home Screen”."
          : 'To be installed, the console must be served over HTTPS.'}
      </p>
    </Section>
  );
}
