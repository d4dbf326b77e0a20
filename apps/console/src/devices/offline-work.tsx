import type { ReactNode } from 'react';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import { ActionButton } from '../parts/form';
import { Origin } from '../parts/origin';
import { Section } from '../parts/page';
import { useGet } from '../parts/queries';
import { Loaded, Problem } from '../parts/states';
import { Time, useNow } from '../parts/time';
import { counted } from '../parts/visible';

const PATH = '/v1/devices/{id}/delegation';

export function OfflineWork({ deviceId: id }: { deviceId: string }): ReactNode {
  const { can } = useAccount();
  const now = useNow();
  const delegation = useGet(PATH, { id });
  const isOn = delegation.data?.enabled;
  const action = useAction((client) =>
    isOn
      ? client.request('delete', PATH, { id })
      : client.request('put', PATH, { id, body: { approvals: can('approval.resolve') } }),
  );
  const toggle = can('manager') && delegation.data && (
    <ActionButton action={action}>{isOn ? 'Withdraw' : 'Allow'}</ActionButton>
  );
  return (
    <Section title="Offline work" actions={toggle}>
      <Problem error={action.error} />
      <Loaded query={delegation}>
        {({ enabled, ttlSeconds, approvals, issuedBy, expiresAt }) => (
          <>
            <p>
              {enabled
                ? `It may use its own tools for ${counted((ttlSeconds ?? 0) / 3600, 'hour')} without the server${approvals ? ', and its user may approve their calls' : ''}.`
                : 'If you allow it, it can use its own tools for 72 hours without the server, and its user can approve their calls.'}
              {issuedBy && (
                <>
                  {' '}
                  <Origin id={issuedBy} /> allowed that.
                </>
              )}
            </p>
            <small>
              A revocation reaches an offline device only when that time is over.
              {expiresAt && Date.parse(expiresAt) > now && (
                <>
                  {' '}
                  Its last delegation is valid until <Time at={expiresAt} />.
                </>
              )}
            </small>
          </>
        )}
      </Loaded>
    </Section>
  );
}
