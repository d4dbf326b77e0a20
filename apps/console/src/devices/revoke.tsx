import { useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Confirm, DialogButton } from '../parts/dialog';
import { Check, toggled, type ButtonProps } from '../parts/form';
import { Origin } from '../parts/origin';
import { useGet } from '../parts/queries';
import { Loaded } from '../parts/states';
import { visible } from '../parts/visible';

type Item = Schemas['IssuedItem'];

const LABELS: Readonly<Record<Item['kind'], string>> = {
  device: 'The device',
  key: 'The key',
  pairing: 'The pairing of',
  push: 'The push target of',
  delegation: 'The offline work of',
};

interface Props {
  readonly kind: 'key' | 'device';
  readonly target: Schemas['Key'] | Schemas['Device'];
}

export function RevokeButton({ kind, target, ...button }: Props & ButtonProps): ReactNode {
  return (
    <DialogButton {...button} dialog={<Revoke kind={kind} target={target} />}>
      {target.status === 'active' ? 'Revoke…' : 'Revoke what it issued…'}
    </DialogButton>
  );
}

function Revoke({ kind, target: { id, name } }: Props): ReactNode {
  const { deviceId } = useAccount();
  const queries = useQueryClient();
  const preview = useGet(`/v1/${kind}s/{id}/issued`, { id, refreshedBy: 'device', gcTime: 0 });
  const [chosen, setChosen] = useState<string[]>([]);
  const keep = chosen.filter((it) => preview.data?.items.some((item) => item.id === it));
  return (
    <Confirm
      title={`Revoke ${visible(name)}?`}
      verb="Revoke"
      perform={async (client) => {
        await (kind === 'key' ? client.revokeKey(id, keep) : client.revokeDevice(id, keep));
        void queries.invalidateQueries({ queryKey: ['keys'] });
      }}
      // The button waits for the list, but a list that fails does not hold up a revocation.
      disabled={preview.isPending && preview.failureCount === 0}
    >
      <p>
        {id === deviceId
          ? 'This is the device that you are using. It is signed out'
          : 'It is cut off'}{' '}
        at once and for good, and its runs are cancelled. What it issued is revoked too.
      </p>
      <Loaded query={preview}>
        {({ items, mayKeep }) => (
          <Issued items={items} keep={keep} onKeep={mayKeep ? setChosen : undefined} />
        )}
      </Loaded>
    </Confirm>
  );
}

interface IssuedProps {
  readonly items: readonly Item[];
  readonly keep: string[];
  /** This is absent if the browser may not keep any item. */
  readonly onKeep?: (keep: string[]) => void;
}

function Issued({ items, keep, onKeep }: IssuedProps): ReactNode {
  if (items.length === 0) return <p className="muted">Nothing else depends on it.</p>;
  if (!onKeep) {
    return (
      <>
        <p>This browser stays signed in. Only an owner's key can keep any of these:</p>
        <ul>
          {items.map((item) => (
            <li key={item.id}>
              <IssuedItem item={item} />
            </li>
          ))}
        </ul>
      </>
    );
  }
  // Each item follows its issuer in the list, and is kept with it.
  const kept = new Set(keep);
  for (const { id, issuedBy } of items) if (kept.has(issuedBy)) kept.add(id);
  return (
    <fieldset>
      <legend>
        These are revoked too. Clear the box of one that you trust, to keep it and what it issued.
      </legend>
      {items.map((item) => (
        <Check
          key={item.id}
          checked={!kept.has(item.id)}
          disabled={kept.has(item.issuedBy)}
          onChange={(isRevoked) => onKeep(toggled(keep, item.id, !isRevoked))}
        >
          <IssuedItem item={item} />
        </Check>
      ))}
    </fieldset>
  );
}

function IssuedItem({ item: { kind, name, issuedBy } }: { item: Item }): ReactNode {
  return (
    <span>
      {LABELS[kind]} <bdi>{visible(name)}</bdi>, from <Origin id={issuedBy} />
    </span>
  );
}
