import { termsOf } from '../text';
import { keysOf, wordKey } from './keys';
import { guessLanguage } from './languages';
import { firstPieceOf, type Span } from './pieces';
import type { Probe } from './probes';
import { wordsOf, type Word } from './words';

const EXCERPT_LENGTH = 200;

/** This share of a window comes before its first match, so that a narrow list still shows that. */
const LEAD_SHARE = 0.15;

export interface Excerpt {
  readonly excerpt: string;
  readonly highlights: Span[];
}

interface Match extends Pick<Word, 'start' | 'end'>, Pick<Probe, 'subject' | 'weight'> {}

/** Returns one line from this piece of the text, around the words that match. */
export function excerptOf(text: string, piece: Span, probes: readonly Probe[]): Excerpt {
  const line = text
    .slice(...piece)
    .replace(/\s+/g, ' ')
    .trim();
  const matches = matchesIn(line, probes);
  const [start, end] = windowOver(line, matches, EXCERPT_LENGTH);
  const before = start > 0 || piece[0] > 0 ? '…' : '';
  const after = end < line.length || piece[1] < text.length ? '…' : '';
  const shift = before.length - start;
  const shown = matches.filter((it) => it.start >= start && it.start < end);
  const excerpt = before + line.slice(start, end).trimEnd();
  return {
    excerpt: excerpt + after,
    highlights: merged(shown.map((it) => [it.start + shift, Math.min(it.end, end) + shift])),
  };
}

/** Returns the span of at most this length, within the piece, that matches the most. */
export function bestSpanOf(
  text: string,
  piece: Span,
  probes: readonly Probe[],
  maxLength: number,
): Span {
  const part = text.slice(...piece);
  const [start, end] = windowOver(part, matchesIn(part, probes), maxLength);
  return [piece[0] + start, piece[0] + end];
}

function matchesIn(text: string, probes: readonly Probe[]): Match[] {
  const words = wordsOf(text);
  const guess = guessLanguage(words.map((word) => word.text));
  const tests = probes.map((probe) => ({ probe, accepts: testFor(probe) }));
  const matchesOf = (start: number, end: number, keys: readonly string[]): Match[] =>
    tests.flatMap(({ probe: { subject, weight }, accepts }) =>
      keys.some(accepts) ? { start, end, subject, weight } : [],
    );
  return words.flatMap((word) =>
    word.isUnspaced
      ? piecesOfRun(text, word).flatMap(([start, end]) => {
          // The last term of a pair of characters is the pair.
          const keys = termsOf(text.slice(start, end)).slice(-1).map(wordKey);
          return matchesOf(start, end, keys);
        })
      : matchesOf(word.start, word.end, keysOf(word, guess)),
  );
}

function testFor({ keys, isPrefix }: Probe): (key: string) => boolean {
  const wanted = new Set(keys);
  return isPrefix ? (key) => keys.some((it) => key.startsWith(it)) : (key) => wanted.has(key);
}

/** Returns the span of each character, and of each pair of characters. */
function piecesOfRun(text: string, { start, end }: Word): Span[] {
  const pieces = text.slice(start, end).matchAll(/(?=(.)(.)?)/gu);
  return [...pieces].flatMap(({ index, 1: first = '', 2: second }): Span[] => {
    const [from, to] = [start + index, start + index + first.length];
    return second
      ? [
          [from, to],
          [from, to + second.length],
        ]
      : [[from, to]];
  });
}

function windowOver(text: string, matches: readonly Match[], length: number): Span {
  if (text.length <= length) return [0, text.length];
  const lead = Math.floor(length * LEAD_SHARE);
  let best = { start: 0, weight: 0 };
  for (const [n, { start }] of matches.entries()) {
    const weights = new Map<string, number>();
    for (const { end, subject, weight } of matches.slice(n, n + length)) {
      if (end > start + length - lead) break;
      weights.set(subject, Math.max(weight, weights.get(subject) ?? 0));
    }
    const weight = [...weights.values()].reduce((sum, it) => sum + it, Number.MIN_VALUE);
    if (weight > best.weight) best = { start, weight };
  }
  const start = wordStartIn(text, Math.max(0, best.start - lead), best.start);
  return [start, start + firstPieceOf(text.slice(start), length).length];
}

/** Returns the first place in this range at which neither a word nor a character is cut. */
function wordStartIn(text: string, from: number, to: number): number {
  if (from === 0) return 0;
  const space = text.slice(from - 1, to).search(/\s/);
  if (space >= 0) return from + space;
  return /[\udc00-\udfff]/.test(text.charAt(from)) ? from + 1 : from;
}

function merged(ordered: readonly Span[]): Span[] {
  const spans: [number, number][] = [];
  for (const [start, end] of ordered) {
    const last = spans.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else spans.push([start, end]);
  }
  return spans;
}
