import type { Proposal } from '#libs/contracts';
import { Table, insert, type Envelope, type Projection } from '#libs/eventing';
import { jsonBytes, type Json } from '#libs/platform/json';
import { termsOf } from '#libs/platform/text';
import { sessionEvents } from '#libs/sessions';
import { offlineEventsIn, offlineKeyOf } from '../call-index/offline-calls';
import { streamErasedBy } from '../event-index/projection';

/** The words stand apart from the call's row, so that its approval and outcome do not rewrite them. */
interface WordsRow {
  id: string;
  stream: string;
  /** These are the distinct terms of the tool's name and of all its arguments. */
  terms: readonly string[];
}

export const callWordsTable = new Table<WordsRow>(
  'call_words',
  { id: 'text', stream: 'text', terms: 'jsonb' },
  ['(stream)', 'using gin (terms jsonb_path_ops)'],
);

export const callWordsProjection: Projection<WordsRow> = {
  table: callWordsTable,
  version: 1,
  erasure: { field: 'stream', valueFor: streamErasedBy },
  workOf: (envelope) => proposalsIn(envelope).reduce((sum, it) => sum + jsonBytes(it.arguments), 0),
  changeFor: (envelope) =>
    proposalsIn(envelope).map(({ callId: id, tool, arguments: args }) => {
      const terms = [...new Set(termsOf([tool, ...textsIn(args)].join('\n')))];
      return insert<WordsRow>({ id, stream: envelope.stream, terms });
    }),
};

function proposalsIn(envelope: Envelope): (Proposal & { callId: string })[] {
  const event = sessionEvents.read(envelope);
  if (event) return event.type === 'tool.proposed' ? [event.data] : [];
  return offlineEventsIn(envelope).flatMap(({ type, data }) =>
    type === 'tool.proposed' ? { ...data, ...offlineKeyOf(envelope, data) } : [],
  );
}

function textsIn(value: Json): string[] {
  if (value === null) return [];
  if (typeof value !== 'object') return [String(value)];
  const parts: readonly Json[] = Array.isArray(value) ? value : Object.entries(value).flat();
  return parts.flatMap(textsIn);
}
