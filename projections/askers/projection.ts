import { Table, insert, type Projection } from '#libs/eventing';
import { chats, type Destination } from '#libs/features/surfaces';
import { addressOf, sessionDeletedBy } from '#libs/sessions';

/** A session has a row for each pairing that has followed a run of it, with where it last did so. */
interface AskerRow {
  id: string;
  sessionId: string;
  destination: Destination;
}

export const askersTable = new Table<AskerRow>(
  'askers',
  { id: 'text', sessionId: 'text', destination: 'json' },
  ['(session_id)'],
);

export function askerIdOf(pairingId: string, sessionId: string): string {
  return `${pairingId} ${sessionId}`;
}

export const askersProjection: Projection<AskerRow> = {
  table: askersTable,
  version: 1,
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = chats.events.read(envelope);
    if (event?.type !== 'chat.reply_queued') return undefined;
    const { replyId: _, content, ...destination } = event.data;
    if (content.kind !== 'run') return undefined;
    const { sessionId } = addressOf('run', content.runId);
    return insert({ id: askerIdOf(destination.pairingId, sessionId), sessionId, destination });
  },
};
