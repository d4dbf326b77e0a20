import { getResolvedPDFJS, type getDocumentProxy } from 'unpdf';
import {
  RTL_CHARACTERS,
  hasRtl,
  isMostlyRtl,
  reordered,
  reversed,
  runsRightToLeft,
  withBracketsTurned,
} from './bidi';

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>['getPage']>>;
type Item = Extract<Awaited<ReturnType<Page['getTextContent']>>['items'][number], { str: string }>;

/** These gaps on a line are measured in shares of the font's size. */
const WORD_GAP = 0.15;
const CELL_GAP = 1;

/** These are ligatures, and the shapes that an Arabic letter takes within a word. */
const PRESENTATION_FORMS = /[\ufb00-\ufdff\ufe70-\ufefc]/g;

// PDF.js shortens a buffer with this when it loads a font to list glyphs, and Node 20 lacks it.
if (!('transferToFixedLength' in ArrayBuffer.prototype)) {
  Object.defineProperty(ArrayBuffer.prototype, 'transferToFixedLength', {
    value(this: ArrayBuffer, length: number) {
      return this.slice(0, length);
    },
  });
}

/**
 * Reads a page that has right-to-left text. PDF.js reorders only within one item, and a producer
 * may draw a line's items in any order, so each line is put together by where they stand.
 */
export async function textInReadingOrder(page: Page): Promise<string> {
  const content = await page.getTextContent({ disableNormalization: true });
  const items = content.items.filter((item) => 'str' in item);
  const isRtlPage = isMostlyRtl(items.map(({ str }) => str).join(''));
  const lines: Item[][] = [[]];
  for (const item of withLigaturesKept(items.map(inVisualOrder), await glyphsOn(page))) {
    lines.at(-1)?.push(item);
    if (item.hasEOL) lines.push([]);
  }
  return lines
    .map((line) => textOfLine(line, isRtlPage))
    .join('\n')
    .replace(PRESENTATION_FORMS, (form) => form.normalize('NFKC'))
    .normalize();
}

function textOfLine(line: readonly Item[], isRtlPage: boolean): string {
  const asDrawn = line.map(({ str }) => str).join('');
  if (!hasRtl(asDrawn)) return asDrawn;
  const shown = joinedLeftToRight(line);
  const text = reordered(shown, runsRightToLeft(shown) ?? isRtlPage);
  return withBracketsTurned(text.replaceAll('\t', ' '));
}

function inVisualOrder(item: Item): Item {
  return { ...item, str: reordered(item.str, item.dir === 'rtl') };
}

/** One glyph may stand for several letters, which the reversal of its line must not swap. */
function withLigaturesKept(items: readonly Item[], glyphs: readonly string[]): Item[] {
  const lettersOf = (text: string): string => text.match(RTL_CHARACTERS)?.join('') ?? '';
  const drawn = lettersOf(glyphs.join(''));
  const turned = lettersOf(glyphs.map(reversed).join(''));
  let position = 0;
  return items.map((item) => {
    // Items leave out some glyphs, such as those beyond the page's edge.
    const start = drawn.indexOf(lettersOf(item.str), position);
    if (start < 0) return item;
    position = start;
    return { ...item, str: item.str.replace(RTL_CHARACTERS, () => turned.charAt(position++)) };
  });
}

async function glyphsOn(page: Page): Promise<string[]> {
  const { OPS, AnnotationMode } = await getResolvedPDFJS();
  const { fnArray, argsArray } = await page.getOperatorList({
    annotationMode: AnnotationMode.DISABLE,
  });
  return (argsArray as [(number | { unicode: string })[]][])
    .filter((_, n) => fnArray[n] === OPS.showText)
    .flatMap(([run]) => run.flatMap((glyph) => (typeof glyph === 'number' ? [] : glyph.unicode)));
}

function joinedLeftToRight(line: readonly Item[]): string {
  const pieces: { text: string; start: number; width: number; size: number }[] = [];
  // A vowel mark is drawn just before its letter, wherever above or below that it stands.
  let marks = '';
  for (const { str, transform, width } of line) {
    if (/^[\p{M}\s]*$/u.test(str)) {
      marks += str.trim();
      continue;
    }
    const [a = 1, b = 0, , , x = 0, y = 0] = transform as number[];
    const size = Math.hypot(a, b);
    pieces.push({ text: marks + str, start: (x * a + y * b) / size, width, size });
    marks = '';
  }
  let [shown, end] = [marks, Infinity];
  for (const { text, start, width, size } of pieces.sort((p, q) => p.start - q.start)) {
    const gap = (start - end) / size;
    shown += (gap > CELL_GAP ? '\t' : gap > WORD_GAP ? ' ' : '') + text;
    end = start + width;
  }
  return shown;
}
