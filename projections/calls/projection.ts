import { Table, insert, remove, type Projection } from '#libs/eventing';
import { sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';

/** Only calls that a device has yet to answer have a row. */
export interface CallRow {
  id: string;
  position: string;
  sessionId: string;
  deviceId: string;
}

export const callsTable = new Table<CallRow>(
  'calls',
  { id: 'text', position: 'text', sessionId: 'text', deviceId: 'text' },
  ['(device_id, position)'],
);

export const callsProjection: Projection<CallRow> = {
  table: callsTable,
  version: 2,
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    if (event?.type === 'tool.settled') return remove(event.data.callId);
    if (event?.type !== 'tool.dispatched' || !event.data.device) return undefined;
    return insert({
      id: event.data.callId,
      position: event.position,
      sessionId: sessionIdOf(event),
      deviceId: event.data.device.id,
    });
  },
};
