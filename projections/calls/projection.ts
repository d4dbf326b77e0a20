import { Table, insert, remove, update, type Change, type Projection } from '#libs/eventing';
import { sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';

/** Only calls that a device has yet to answer have a row. */
interface CallRow {
  id: string;
  position: string;
  sessionId: string;
  deviceId: string;
  isConfirmed: boolean;
  hasEnded: boolean;
}

export const callsTable = new Table<CallRow>(
  'calls',
  {
    id: 'text',
    position: 'text',
    sessionId: 'text',
    deviceId: 'text',
    isConfirmed: 'boolean',
    hasEnded: 'boolean',
  },
  ['(device_id, position)'],
);

export const callsProjection: Projection<CallRow> = {
  table: callsTable,
  version: 3,
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    switch (event?.type) {
      case 'tool.dispatched': {
        const { callId: id, device } = event.data;
        if (!device) return undefined;
        const { position } = event;
        const place = { position, sessionId: sessionIdOf(event), deviceId: device.id };
        return insert<CallRow>({ id, ...place, isConfirmed: false, hasEnded: false });
      }
      case 'tool.confirmed':
        return update<CallRow>(event.data.callId, { isConfirmed: true });
      case 'tool.settled': {
        const { callId, outcome, trust } = event.data;
        const isUnanswered = outcome === 'uncertain' && trust === 'INTERNAL_TOOL';
        return isUnanswered ? endUnanswered(callId) : remove(callId);
      }
      case 'tool.answered_late':
        return remove(event.data.callId);
      default:
        return undefined;
    }
  },
};

/** A confirmed call is in the device's journal, so the device reports it without being asked. */
function endUnanswered(callId: string): Change<CallRow> {
  return {
    group: callId,
    apply: (rows) => rows.flatMap((row) => (row.isConfirmed ? [] : [{ ...row, hasEnded: true }])),
  };
}
