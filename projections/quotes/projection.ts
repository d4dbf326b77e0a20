import { memoriesQuotedIn } from '#libs/engine';
import { Table, insert, type Projection } from '#libs/eventing';
import { sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';

/** A session has a row for each memory that it wrote, or of which it was given or inherited a passage. */
interface QuoteRow {
  id: string;
  memoryId: string;
  sessionId: string;
}

export const quotesTable = new Table<QuoteRow>(
  'quotes',
  { id: 'text', memoryId: 'text', sessionId: 'text' },
  ['(memory_id)', '(session_id)'],
);

export const quotesProjection: Projection<QuoteRow> = {
  table: quotesTable,
  version: 1,
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    if (!event) return undefined;
    const sessionId = sessionIdOf(event);
    return memoriesQuotedIn(event).map((memoryId) =>
      insert({ id: `${memoryId}.${sessionId}`, memoryId, sessionId }),
    );
  },
};
