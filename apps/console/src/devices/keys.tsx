import type { ReactNode } from 'react';
import { useAccount } from '../account/account';
import { Origin } from '../parts/origin';
import { Page } from '../parts/page';
import { useList } from '../parts/queries';
import { Badge, List } from '../parts/states';
import { Time } from '../parts/time';
import { visible } from '../parts/visible';
import { RevokeButton } from './revoke';

/** Keys are polled, because the stream of changes does not cover them. */
const POLL_MS = 3000;

export function Keys(): ReactNode {
  const { me } = useAccount();
  const keys = useList('/v1/keys', { refetchInterval: POLL_MS });
  return (
    <Page title="Keys" back="/devices">
      <List query={keys} className="rows">
        {(key) => (
          <li key={key.id}>
            <div className="grow">
              <bdi>{visible(key.name)}</bdi>{' '}
              {key.principalId !== me.principalId && (
                <Badge>Principal {key.principalId.slice(0, 8)}</Badge>
              )}
              <small>{key.roles.join(', ')}</small>
              <small>
                Issued by {key.issuedBy ? <Origin id={key.issuedBy} /> : 'the server'},{' '}
                <Time at={key.createdAt} />
              </small>
            </div>
            {key.status === 'revoked' && <Badge tone="bad">Revoked</Badge>}
            <RevokeButton kind="key" target={key} />
          </li>
        )}
      </List>
      <small>
        Only a key can issue another key. Run <code>npx throughline keys create</code>.
      </small>
    </Page>
  );
}
