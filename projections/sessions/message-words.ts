import { Table, insert, type Change, type Envelope, type Projection } from '#libs/eventing';
import { searchableTextOf } from '#libs/features/search';
import { indexed, piecesOf, type Indexed } from '#libs/platform/search';
import { sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';
import { WORDS_COLUMN, WORDS_INDEX } from '../ranking';

/** Nearly every message is one piece, and the longest still fits PostgreSQL's limits. */
const PIECE_LENGTH = 4000;

/** A row has the keys of a title, or of a piece of a message. The text stays in the session's stream. */
interface WordsRow extends Indexed {
  id: string;
  sessionId: string;
  principalId: string | null;
  /** The event with the text has this revision. */
  revision: number;
  isTitle: boolean;
  textStart: number;
  textEnd: number;
}

export const messageWordsTable = new Table<WordsRow>(
  'message_words',
  {
    id: 'text',
    sessionId: 'text',
    principalId: 'text',
    revision: 'integer',
    isTitle: 'boolean',
    textStart: 'integer',
    textEnd: 'integer',
    size: 'integer',
    terms: 'text',
  },
  ['(session_id)', '(principal_id)', WORDS_INDEX],
  [WORDS_COLUMN],
);

export const messageWordsProjection: Projection<WordsRow> = {
  table: messageWordsTable,
  version: 2,
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  workOf: (envelope) => textIn(envelope).length,
  changeFor(envelope): Change<WordsRow>[] {
    const text = textIn(envelope);
    const { type, principalId, revision } = envelope;
    const sessionId = sessionIdOf(envelope);
    const isTitle = type.startsWith('session.');
    return piecesOf(text, isTitle ? Infinity : PIECE_LENGTH).map(([textStart, textEnd], n) => {
      // A new title takes the place of the old one.
      const id = isTitle ? `${sessionId}.title` : `${sessionId}.${revision}.${n}`;
      const keys = indexed(text.slice(textStart, textEnd));
      return insert({ id, sessionId, principalId, revision, isTitle, textStart, textEnd, ...keys });
    });
  },
};

function textIn(envelope: Envelope): string {
  const event = sessionEvents.read(envelope);
  return event ? searchableTextOf(event) : '';
}
