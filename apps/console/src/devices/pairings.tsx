import type { ReactNode } from 'react';
import { GUEST_SCOPES, type Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Copyable } from '../parts/copy';
import { Confirm, DialogButton, FormDialog } from '../parts/dialog';
import { useDraft } from '../parts/drafts';
import { Choice, toggled } from '../parts/form';
import { Origin, appearanceOf } from '../parts/origin';
import { Section } from '../parts/page';
import { useList } from '../parts/queries';
import { Badge, List } from '../parts/states';
import { Deadline, Time } from '../parts/time';
import { visible } from '../parts/visible';
import type { Device } from './queries';
import { ScopePicker } from './scopes';

const SENDERS = [
  { value: 'me', label: 'Me', hint: 'Your own account on this channel.' },
  { value: 'guest', label: 'A guest', hint: 'Somebody else. What they write counts as untrusted.' },
] as const;

export function Pairings({ surface }: { surface: Device }): ReactNode {
  const { id, status } = surface;
  const pairings = useList('/v1/devices/{id}/pairings', { id });
  const add = <DialogButton dialog={<Pair surface={surface} />}>Pair somebody</DialogButton>;
  return (
    <Section title="Pairings" actions={status === 'active' && add}>
      <List
        query={pairings}
        className="rows"
        empty={<p className="muted">The assistant answers nobody here until you pair them.</p>}
      >
        {(pairing) => <PairingRow key={pairing.id} of={pairing} />}
      </List>
    </Section>
  );
}

function PairingRow({ of }: { of: Schemas['Pairing'] }): ReactNode {
  const { id, sender, guest, pairedAt, issuedBy, scopes, status } = of;
  const name = visible(sender.name ?? sender.id);
  const unpair = (
    <Confirm
      title={`Unpair ${name}?`}
      verb="Unpair"
      perform={(client) =>
        client.request('post', '/v1/pairings/{id}/revoke', { id, repeatable: true })
      }
    >
      <p>The assistant stops answering this account, and its runs are cancelled.</p>
    </Confirm>
  );
  return (
    <li>
      <div className="grow">
        <bdi>{name}</bdi> {guest && <Badge tone="warn">Guest</Badge>}
        <small>
          <code>{visible(sender.id)}</code>, since <Time at={pairedAt} />, invited by{' '}
          <Origin id={issuedBy} />
        </small>
        <small>{scopes.join(', ')}</small>
      </div>
      {status === 'revoked' ? (
        <Badge tone="bad">Revoked</Badge>
      ) : (
        <DialogButton dialog={unpair}>Unpair…</DialogButton>
      )}
    </li>
  );
}

function Pair({ surface: { id, kind, scopes: offered } }: { surface: Device }): ReactNode {
  const { me } = useAccount();
  const own = me.scopes.filter((scope) => offered.includes(scope));
  const draft = useDraft(`pairing ${id}`, { guest: false, scopes: own });
  const { guest } = draft.fields;
  const scopes = draft.fields.scopes.filter((scope) => me.scopes.includes(scope));
  const body = { guest, scopes };
  return (
    <FormDialog
      title={`Pair on ${appearanceOf(kind).label}`}
      verb="Make a code"
      draft={draft}
      perform={(client, once) =>
        once({ id, ...body }, (keyed) =>
          client.request('post', '/v1/devices/{id}/pairing-codes', { id, body, ...keyed }),
        )
      }
      outcome={({ code, expiresAt }) => (
        <>
          <p>Send this to the assistant from the account that you want to pair:</p>
          <Copyable label="message" text={`/pair ${code}`} />
          <small>
            It works once, and expires <Deadline at={expiresAt} />.
          </small>
        </>
      )}
    >
      <Choice
        legend="Who"
        options={SENDERS}
        value={guest ? 'guest' : 'me'}
        onChange={(sender) =>
          draft.change({
            guest: sender === 'guest',
            scopes: sender === 'me' ? own : GUEST_SCOPES.filter((scope) => own.includes(scope)),
          })
        }
      />
      <ScopePicker
        value={scopes}
        onToggle={(scope, isIn) => draft.change({ scopes: toggled(scopes, scope, isIn) })}
      />
    </FormDialog>
  );
}
