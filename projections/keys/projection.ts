import type { KeyView } from '#libs/contracts';
import { Table, insert, update, type Projection } from '#libs/eventing';
import { issuerOf, principals } from '#libs/identity';

interface KeyRow extends KeyView {
  position: string;
}

export const keysTable = new Table<KeyRow>(
  'keys',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    name: 'json',
    roles: 'jsonb',
    agent: 'text',
    status: 'text',
    issuedBy: 'text',
    createdAt: 'text',
  },
  ['(position)'],
);

export const keysProjection: Projection<KeyRow> = {
  table: keysTable,
  version: 3,
  changeFor(envelope) {
    const event = principals.events.read(envelope);
    if (event?.type === 'principal.key_revoked')
      return update<KeyRow>(event.data.keyId, { status: 'revoked' });
    if (event?.type !== 'principal.key_issued') return undefined;
    const { keyId: id, agent = null, ...key } = event.data;
    const { position, at: createdAt } = event;
    const issuedBy = issuerOf(event.actor)?.id ?? null;
    return insert<KeyRow>({ ...key, id, position, agent, issuedBy, createdAt, status: 'active' });
  },
};
