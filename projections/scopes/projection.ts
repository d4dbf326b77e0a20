import { commonScopes, type Scope, type ScopesView } from '#libs/contracts';
import { Table, type Change, type Projection } from '#libs/eventing';
import { devices, principals } from '#libs/identity';

/** A principal has a row too, which holds the ceiling for the rows of its keys and devices. */
interface ScopesRow extends Omit<ScopesView, 'kind'> {
  kind: ScopesView['kind'] | 'principal';
  position: string;
  /** An owner's key inherits: it is granted whatever the principal has. */
  inherits: boolean;
}

export const scopesTable = new Table<ScopesRow>(
  'scopes',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    kind: 'text',
    status: 'text',
    inherits: 'boolean',
    granted: 'jsonb',
    effective: 'jsonb',
  },
  ['(principal_id, position)', `(id) where status = 'revoked'`],
);

type Apply = Change<ScopesRow>['apply'];

const REVOKED = { status: 'revoked', inherits: false, granted: [] } as const;

export const scopesProjection: Projection<ScopesRow> = {
  table: scopesTable,
  version: 1,
  groupBy: 'principalId',
  changeFor(envelope) {
    const event = principals.events.read(envelope) ?? devices.events.read(envelope);
    const { principalId, position } = envelope;
    if (!event || !principalId) return undefined;
    const change = (apply: Apply): Change<ScopesRow> => ({ group: principalId, apply });
    const created = { principalId, position, status: 'active', inherits: false } as const;
    const { type, data } = event;
    switch (type) {
      case 'principal.created':
        return change(
          add({ ...created, id: data.principalId, kind: 'principal', inherits: true }, data.scopes),
        );
      case 'principal.scopes_changed':
        return change((rows) => rows.map((row) => within(data.scopes, row)));
      case 'principal.key_issued': {
        const inherits = data.roles.includes('owner');
        return change(add({ ...created, id: data.keyId, kind: 'key', inherits }, []));
      }
      case 'principal.key_revoked':
        return change(amend(data.keyId, REVOKED));
      case 'device.registered':
        return change(add({ ...created, id: data.deviceId, kind: 'device' }, data.scopes));
      case 'device.scopes_changed':
        return change(amend(data.deviceId, { granted: data.scopes }));
      case 'device.revoked':
        return change(amend(data.deviceId, REVOKED));
      default:
        return undefined;
    }
  },
};

function add(row: Omit<ScopesRow, 'granted' | 'effective'>, granted: readonly Scope[]): Apply {
  return (rows) => [...rows, within(ceilingOf(rows) ?? granted, { ...row, granted })];
}

function amend(id: string, changes: Partial<ScopesRow>): Apply {
  return (rows) =>
    rows.map((row) =>
      row.id === id ? within(ceilingOf(rows) ?? [], { ...row, ...changes }) : row,
    );
}

function ceilingOf(rows: readonly ScopesRow[]): readonly Scope[] | undefined {
  return rows.find(({ kind }) => kind === 'principal')?.granted;
}

function within(ceiling: readonly Scope[], row: Omit<ScopesRow, 'effective'>): ScopesRow {
  const granted = row.inherits ? ceiling : row.granted;
  return { ...row, granted, effective: commonScopes(granted, ceiling) };
}
