import { z } from 'zod';
import { Origin } from './identity';
import { flag, id, instant, trust, view } from './view';

const extractedFrom = z
  .enum(['PDF', 'Word', 'HTML', 'Windows-1252'])
  .describe(
    'The text was extracted from this format, without layout or pictures. Windows-1252 is assumed for a text file that is neither UTF-8 nor UTF-16.',
  );

const memory = {
  id,
  kind: z.enum(['note', 'document']),
  title: z.string().nullable().describe('Only a document has a title.'),
  extractedFrom: extractedFrom.nullable(),
  trust,
  origin: Origin,
  sessionId: id.nullable().describe('An agent wrote the memory in this session.'),
  storedAt: instant,
};

export const MemoryView = view('Memory', {
  ...memory,
  text: z.string().describe("A list holds only the beginning of a document's text."),
  length: z.int().describe('The whole text has this many UTF-16 units.'),
});
export type MemoryView = z.infer<typeof MemoryView>;

export const Passage = view('Passage', {
  ...memory,
  heading: z.string().nullable().describe('The passage stands under this heading in its document.'),
  line: z.int().describe('The passage begins on this line.'),
  text: z.string(),
  score: z.number().describe('Scores are comparable only within one search.'),
});
export type Passage = z.infer<typeof Passage>;

export const SearchResult = view('SearchResult', {
  method: z.literal('keyword').describe('It finds words, and knows nothing of their meaning.'),
  items: z.array(Passage).describe('The best match comes first.'),
});
export type SearchResult = z.infer<typeof SearchResult>;

const quotes = {
  id,
  quotedBy: z
    .array(id)
    .describe(
      'These sessions wrote it or were given it. What was said in them stays until they are deleted.',
    ),
};

export const Quotes = view('Quotes', quotes);
export type Quotes = z.infer<typeof Quotes>;

export const Forgotten = view('Forgotten', quotes);
export type Forgotten = z.infer<typeof Forgotten>;

/** A recollection is a passage that an agent was given unasked. */
export const Recollection = view('Recollection', {
  id: id.describe('The passage is from this memory.'),
  title: z.string().nullable(),
  extractedFrom: extractedFrom.optional(),
  text: z.string(),
  forgotten: flag('The memory has been forgotten, and `text` says only that.'),
});
export type Recollection = z.infer<typeof Recollection>;
