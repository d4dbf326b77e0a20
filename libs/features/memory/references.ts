import type { MemoryView, Passage, PassageReference, Recollection, Span } from '#libs/contracts';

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
