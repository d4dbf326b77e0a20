import type { IssuedItem } from '#libs/contracts';
import { Table, type Change, type Envelope, type Projection } from '#libs/eventing';
import {
  devices,
  issuerOf,
  principals,
  senders,
  settingOf,
  sparedBy,
  type Cascade,
  type SettingKind,
} from '#libs/identity';

/** A revoked key or device keeps its row, since the chains of issuers pass through it. */
interface IssuedRow extends Pick<IssuedItem, 'id' | 'kind'> {
  principalId: string;
  position: string;
  /** A push target or a delegation is held by its device. Anything else holds itself. */
  holderId: string;
  /** A push target or a delegation has no name, and is shown under its device's. */
  name: string | null;
  issuerId: string | null;
  surfaceId: string | null;
  active: boolean;
  /** These are the ids that this row's revocations were told to keep. */
  keep: readonly string[];
  /** Each cascading revocation of this row adds one list of the ids that it spared. */
  spared: readonly (readonly string[])[];
}

export const issuedTable = new Table<IssuedRow>(
  'issued',
  {
    id: 'text',
    kind: 'text',
    principalId: 'text',
    position: 'text',
    holderId: 'text',
    name: 'json',
    issuerId: 'text',
    surfaceId: 'text',
    active: 'boolean',
    keep: 'jsonb',
    spared: 'jsonb',
  },
  ['(holder_id)', '(issuer_id)', `(id) where spared <> '[]'`],
);

export const issuedProjection: Projection<IssuedRow> = {
  table: issuedTable,
  version: 1,
  groupBy: 'holderId',
  changeFor(envelope) {
    const event =
      principals.events.read(envelope) ??
      devices.events.read(envelope) ??
      senders.events.read(envelope);
    switch (event?.type) {
      case 'principal.key_issued':
        return add(envelope, { kind: 'key', id: event.data.keyId, name: event.data.name });
      case 'device.registered':
        return add(envelope, { kind: 'device', id: event.data.deviceId, name: event.data.name });
      case 'sender.paired': {
        const { pairingId: id, sender, issuedBy: issuerId, deviceId: surfaceId } = event.data;
        const name = sender.name ?? sender.id;
        return add(envelope, { kind: 'pairing', id, name, issuerId, surfaceId });
      }
      case 'device.push_set':
        return set(envelope, 'push', event.data.deviceId);
      case 'device.delegation_enabled':
        return set(envelope, 'delegation', event.data.deviceId);
      case 'device.push_removed':
        return unset('push', event.data.deviceId);
      case 'device.delegation_withdrawn':
        return unset('delegation', event.data.deviceId);
      case 'principal.key_revoked':
        return revoke(event.data.keyId, event.data.cascade);
      case 'device.revoked':
        return revoke(event.data.deviceId, event.data.cascade);
      case 'sender.unpaired':
        return revoke(event.data.pairingId, null);
      default:
        return undefined;
    }
  },
};

/** A holder has at most one row of each kind. */
function add(
  { principalId, position, actor }: Envelope,
  item: Pick<IssuedRow, 'id' | 'kind' | 'name'> & Partial<IssuedRow>,
): Change<IssuedRow> {
  const row: IssuedRow = {
    principalId: principalId ?? '',
    position,
    holderId: item.id,
    issuerId: issuerOf(actor)?.id ?? null,
    surfaceId: null,
    active: true,
    keep: [],
    spared: [],
    ...item,
  };
  return {
    group: row.holderId,
    apply: (rows) => [...rows.filter(({ kind }) => kind !== row.kind), row],
  };
}

function set(envelope: Envelope, kind: SettingKind, holderId: string): Change<IssuedRow> {
  const provenance = { issuer: issuerOf(envelope.actor), epoch: envelope.revision };
  const setting = settingOf(kind, holderId, provenance);
  return setting
    ? add(envelope, { kind, id: setting.id, name: null, holderId })
    : unset(kind, holderId);
}

function unset(kind: SettingKind, holderId: string): Change<IssuedRow> {
  return { group: holderId, apply: (rows) => rows.filter((row) => row.kind !== kind) };
}

function revoke(id: string, cascade: Cascade | null): Change<IssuedRow> {
  const revoked = (row: IssuedRow): IssuedRow => ({
    ...row,
    active: false,
    ...(row.id === id &&
      cascade && { keep: cascade.keep, spared: [...row.spared, sparedBy(cascade)] }),
  });
  return { group: id, apply: (rows) => rows.map(revoked) };
}
