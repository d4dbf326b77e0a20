import {
  Invalid,
  type MemoryView,
  type Passage,
  type PassageReference,
  type Recollection,
  type Span,
} from '#libs/contracts';
import { firstPieceOf } from '#libs/platform/search';

const PART_LENGTH = 12_000;
const FORGOTTEN = '[This memory has been forgotten.]';

export type FoundReference = Pick<PassageReference, 'id' | 'span'> & {
  readonly headingSpan: Span | null;
  readonly line: number;
};

export function referenceTo(memory: MemoryView, { text }: Passage): PassageReference {
  return { id: memory.id, span: spanOf(memory, text) };
}

export function foundReferenceTo(memory: MemoryView, passage: Passage): FoundReference {
  const { heading, line } = passage;
  const headingSpan = heading === null ? null : spanOf(memory, heading);
  return { ...referenceTo(memory, passage), headingSpan, line };
}

export function recollectionOf(memory: MemoryView, { span }: PassageReference): Recollection {
  const { id, title, extractedFrom } = memory;
  const text = indexedText(memory).slice(...span);
  return { id, title, ...(extractedFrom && { extractedFrom }), text };
}

export function foundItemOf(
  memory: MemoryView,
  { span, headingSpan, line }: FoundReference,
): object {
  const { id, title, extractedFrom, trust, storedAt } = memory;
  const whole = indexedText(memory);
  return {
    id,
    ...(title !== null && { title, heading: headingSpan && whole.slice(...headingSpan), line }),
    ...(extractedFrom && { extractedFrom }),
    text: whole.slice(...span),
    trust,
    storedAt,
  };
}

/** The part begins at the offset or on the line, whichever comes later. */
export function referenceToPart(
  memory: MemoryView,
  { offset = 0, line = 1 }: { readonly offset?: number; readonly line?: number },
): PassageReference {
  const whole = indexedText(memory);
  const lines = whole.split('\n');
  if (offset > whole.length || line > lines.length)
    throw new Invalid(`The text ends at offset ${whole.length}, on line ${lines.length}.`);
  const lineStart = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
  const splitsCharacter = (whole.codePointAt(offset - 1) ?? 0) > 0xffff;
  const start = Math.max(splitsCharacter ? offset - 1 : offset, lineStart);
  const { length } = firstPieceOf(whole.slice(start), PART_LENGTH);
  return { id: memory.id, span: [start, start + length] };
}

export function partOf(memory: MemoryView, reference: PassageReference): object {
  const [offset, end] = reference.span;
  const { length } = indexedText(memory);
  const { text, ...source } = recollectionOf(memory, reference);
  return { ...source, length, offset, nextOffset: end < length ? end : null, text };
}

export function forgottenItemOf(id: string): Recollection {
  return { id, title: null, text: FORGOTTEN, forgotten: true };
}

function spanOf(memory: MemoryView, text: string): Span {
  const start = indexedText(memory).indexOf(text);
  if (start < 0) throw new Error(`The index holds a passage that memory ${memory.id} lacks.`);
  return [start, start + text.length];
}

/** Stored spans are offsets into this text, so it must never change. A document's line breaks become LF. */
function indexedText({ title, text }: MemoryView): string {
  return title === null ? text : text.replace(/\r\n?/g, '\n');
}
