import { taints } from '#libs/contracts';
import { Table, type Projection } from '#libs/eventing';
import { memories, passagesOf, type Section } from '#libs/features/memory';
import { termsOf } from '#libs/platform/text';

/** Caps the terms of a title and a heading, since every passage beneath them repeats these. */
const CONTEXT_TERMS = 32;

interface PassageRow extends Section {
  id: string;
  memoryId: string;
  principalId: string | null;
  isTainted: boolean;
  /** Holds the terms of the title, heading and text, separated by spaces. */
  terms: string;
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
    terms: 'text',
  },
  ['(memory_id)', '(principal_id)', 'using gin (words)'],
  [
    `words tsvector generated always as
       (to_tsvector('english', terms) || to_tsvector('simple', terms)) stored`,
  ],
);

export const passagesProjection: Projection<PassageRow> = {
  table: passagesTable,
  version: 1,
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
      terms: [
        ...termsOf([passage.heading, title].join('\n')).slice(0, CONTEXT_TERMS),
        ...termsOf(passage.text),
      ].join(' '),
    }));
    return { group: memoryId, apply: () => rows };
  },
};
