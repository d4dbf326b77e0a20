// Formatted text is a list of spans and never markup. So no text can pass for markup, and a cut at
// any place leaves two valid halves.
import { splitText } from './parts';

export interface Style {
  readonly bold?: boolean;
  readonly italic?: boolean;
  readonly strike?: boolean;
  readonly code?: boolean;
  /** The span's text is its own target, so a link can hide nothing. */
  readonly link?: boolean;
  readonly block?: 'pre' | 'quote';
  readonly language?: string;
}

export interface Span extends Style {
  readonly text: string;
}

export interface Block extends Pick<Style, 'block' | 'language'> {
  readonly spans: readonly Span[];
}

export function textOf(spans: readonly Span[]): string {
  return spans.map(({ text }) => text).join('');
}

export function isPlain(spans: readonly Span[]): boolean {
  return spans.every(({ text: _, ...style }) => !Object.values(style).some(Boolean));
}

/** Cuts the spans at each of the offsets, which ascend, and so returns one list more than there are offsets. */
export function cutAt(spans: readonly Span[], offsets: readonly number[]): Span[][] {
  const lists: Span[][] = [[]];
  let at = 0;
  for (const span of spans) {
    for (let rest = span.text; rest !== '';) {
      const room = (offsets[lists.length - 1] ?? Infinity) - at;
      if (room <= 0) {
        lists.push([]);
        continue;
      }
      const text = rest.slice(0, room);
      lists.at(-1)?.push({ ...span, text, ...(span.link && { link: text === span.text }) });
      at += text.length;
      rest = rest.slice(text.length);
    }
  }
  while (lists.length <= offsets.length) lists.push([]);
  return lists;
}

/** Cuts as `splitText` does. */
export function splitSpans(
  spans: readonly Span[],
  limit: number,
  sizeOf?: (piece: string) => number,
): Span[][] {
  const text = textOf(spans);
  let end = 0;
  const offsets = splitText(text, limit, sizeOf).flatMap((part) => {
    const start = text.indexOf(part, end);
    end = start + part.length;
    return [start, end];
  });
  return cutAt(spans, offsets).filter((_, n) => n % 2 === 1);
}

/** Groups the spans into quotes, code blocks, and the ordinary text between them. */
export function blocksOf(spans: readonly Span[]): Block[] {
  const blocks: (Block & { spans: Span[] })[] = [];
  for (const span of spans) {
    const last = blocks.at(-1);
    if (last && last.block === span.block) last.spans.push(span);
    else blocks.push({ block: span.block, language: span.language, spans: [span] });
  }
  return blocks;
}

/** Groups as `blocksOf` does, for a display that begins a new line around each block by itself. */
export function setOffBlocksOf(spans: readonly Span[]): Block[] {
  return blocksOf(spans).flatMap((block, n, all) => {
    if (block.block) return block;
    const text = textOf(block.spans);
    const start = n > 0 && text.startsWith('\n') ? 1 : 0;
    const end = text.length - (n < all.length - 1 && text.endsWith('\n') ? 1 : 0);
    const [, inner = []] = cutAt(block.spans, [start, Math.max(start, end)]);
    return inner.length > 0 ? { spans: inner } : [];
  });
}
