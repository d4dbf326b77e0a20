import type { PairingView } from '#libs/contracts';
import { Table, insert, update, type Projection } from '#libs/eventing';
import { senders } from '#libs/identity';

export interface PairingRow extends PairingView {
  position: string;
}

export const pairingsTable = new Table<PairingRow>(
  'pairings',
  {
    id: 'text',
    position: 'text',
    deviceId: 'text',
    sender: 'json',
    scopes: 'jsonb',
    guest: 'boolean',
    status: 'text',
    issuedBy: 'text',
    pairedAt: 'text',
  },
  ['(device_id, position)'],
);

export const pairingsProjection: Projection<PairingRow> = {
  table: pairingsTable,
  version: 2,
  changeFor(envelope) {
    const event = senders.events.read(envelope);
    if (event?.type !== 'sender.paired')
      return event && update<PairingRow>(event.data.pairingId, { status: 'revoked' });
    const { pairingId: id, ...pairing } = event.data;
    const { position, at: pairedAt } = event;
    return insert<PairingRow>({ ...pairing, id, position, pairedAt, status: 'active' });
  },
};
