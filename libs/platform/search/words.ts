import { LRUCache } from 'lru-cache';
import { UNSPACED, termsOf } from '../text';
import { LANGUAGES, type Language } from './languages';

/** A longer run of letters is no word of any language, and matches only as it is written. */
export const MAX_WORD_LENGTH = 40;

/** PostgreSQL refuses a key of 2,047 bytes. */
const MAX_TERM_LENGTH = 600;

const WORDS = new RegExp(
  String.raw`(?<unspaced>${UNSPACED}(?:${UNSPACED}|[\p{M}ﾞﾟｰ])*)|(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}\p{DI}])+`,
  'gu',
);

export interface Word {
  readonly start: number;
  readonly end: number;
  /** This is the word in lowercase, with its accents, which stemmers need. */
  readonly text: string;
  /** This is a run in a script without spaces, such as Chinese, which may hold many words. */
  readonly isUnspaced: boolean;
}

const terms = new LRUCache<string, string>({ max: 50_000, memoMethod: termIn });
const stems = new LRUCache<string, string>({ max: 100_000 });

/** Two words with a hyphen between them also count as one, so that "wi-fi" matches "wifi". */
export function wordsOf(text: string): Word[] {
  return runsOf(text).flatMap((word, n, all) => {
    const next = all[n + 1];
    const isHyphenated = next?.start === word.end + 1 && /[-‐‑]/.test(text.charAt(word.end));
    return isHyphenated && mayBeOneWord(word, next)
      ? [word, { ...word, end: next.end, text: word.text + next.text }]
      : [word];
  });
}

/** Two fillers, as in "est-ce", would otherwise make a word that counts. */
function mayBeOneWord(...parts: Word[]): boolean {
  return (
    parts.every(({ text, isUnspaced }) => !isUnspaced && /^\p{L}+$/u.test(text)) &&
    !LANGUAGES.some(({ fillers }) => parts.every(({ text }) => fillers.has(text)))
  );
}

function runsOf(text: string): Word[] {
  return Array.from(text.matchAll(WORDS), ({ 0: run, index, groups }) => ({
    start: index,
    end: index + run.length,
    text: run
      .replace(/\p{DI}/gu, '')
      .normalize('NFKC')
      .toLowerCase(),
    isUnspaced: groups?.unspaced !== undefined,
  })).filter(({ text: word }) => /[\p{L}\p{N}]/u.test(word));
}

/** Returns the word in ASCII, without its accents. */
export function termOf(word: string): string {
  return word.length > MAX_WORD_LENGTH ? termIn(word) : terms.memo(word);
}

/** Returns the stem as a term, or nothing if the word cannot be one of that language. */
export function stemOf(word: string, { code, letters, stem }: Language): string | undefined {
  if (word.length < 3 || word.length > MAX_WORD_LENGTH || !letters.test(word)) return undefined;
  const known = stems.get(code + word);
  if (known !== undefined) return known;
  const term = termIn(stem(word));
  stems.set(code + word, term);
  return term;
}

function termIn(word: string): string {
  return termsOf(word).join('').slice(0, MAX_TERM_LENGTH);
}
