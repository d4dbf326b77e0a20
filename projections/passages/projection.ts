import { taints } from '#libs/contracts';
import { Table, type Projection } from '#libs/eventing';
import { memories, passagesOf, type Section } from '#libs/features/memory';
import { firstPieceOf, indexed, type Indexed } from '#libs/platform/search';
import { WORDS_COLUMN, WORDS_INDEX } from '../ranking';

/** Caps a title and a heading, since every passage beneath them repeats their keys. */
const CONTEXT_LENGTH = 240;

/** The keys are those of the title, the heading and the text. */
interface PassageRow extends Section, Indexed {
  id: string;
  memoryId: string;
  principalId: string | null;
  isTainted: boolean;
}

export const passagesTable = new Table<PassageRow>(
  'passages',
  {
    id: 'text',
    memoryId: 'text',
    principalId: 'text',
    isTainted: 'boolean',
    heading: 'json',
    line: 'integer',
    text: 'json',
    size: 'integer',
    terms: 'text',
  },
  ['(memory_id)', '(principal_id)', WORDS_INDEX],
  [WORDS_COLUMN],
);

export const passagesProjection: Projection<PassageRow> = {
  table: passagesTable,
  version: 3,
  groupBy: 'memoryId',
  workOf(envelope) {
    const event = memories.events.read(envelope);
    return event?.type === 'memory.stored' ? event.data.text.length : 0;
  },
  changeFor(envelope) {
    const event = memories.events.read(envelope);
    if (event?.type !== 'memory.stored')
      return event && { group: event.data.memoryId, apply: () => [] };
    const { memoryId, title, text, trust } = event.data;
    const passages = title === null ? [{ heading: null, line: 1, text }] : passagesOf(text);
    const rows = passages.map((passage, n) => ({
      id: `${memoryId}.${n}`,
      memoryId,
      principalId: event.principalId,
      isTainted: taints(trust),
      ...passage,
      ...indexed(`${contextOf(passage, title)}\n${passage.text}`),
    }));
    return { group: memoryId, apply: () => rows };
  },
};

function contextOf({ heading }: Section, title: string | null): string {
  return firstPieceOf([heading, title].join('\n'), CONTEXT_LENGTH);
}
