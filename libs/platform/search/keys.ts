// An index holds three kinds of key for a word: the word itself, its stems, and the ends of a word
// that may be a compound. A change to any of them needs new versions of the projections that store them.
import { termsOf } from '../text';
import { guessLanguage, type Guess, type Language } from './languages';
import { MAX_WORD_LENGTH, stemOf, termOf, wordsOf, type Word } from './words';

/** A shorter part of a compound would match inside too many other words. */
export const MIN_PART_LENGTH = 4;

/** The rest of a compound, beside the part that is looked for, has at least this many letters. */
export const MIN_REST_LENGTH = 3;

export interface Indexed {
  /** These are the distinct keys, separated by spaces. */
  readonly terms: string;
  /** The text has this many words. */
  readonly size: number;
}

export const wordKey = (term: string): string => `=${term}`;

export const partKey = (term: string): string => `+${term}`;

/** A stem's key names its language, so that the German stem of "care" does not find "car". */
export function stemKeys(word: string, languages: readonly Language[]): string[] {
  return languages.flatMap((language) => {
    const stem = stemOf(word, language);
    return stem ? `${language.code}:${stem}` : [];
  });
}

export function indexed(text: string): Indexed {
  const words = wordsOf(text);
  const guess = guessLanguage(words.map((word) => word.text));
  const distinct = new Map(words.map((word) => [word.text, word]));
  const keys = new Set([...distinct.values()].flatMap((word) => keysOf(word, guess)));
  return { terms: [...keys].join(' '), size: words.length };
}

export function keysOf({ text, isUnspaced }: Word, guess: Guess): string[] {
  if (isUnspaced) return termsOf(text).map(wordKey);
  const term = termOf(text);
  if (guess.isFiller(text)) return [wordKey(term)];
  const ends = guess.mayCompound && mayBeCompound(term) ? [term, ...endsOf(term)] : [];
  return [wordKey(term), ...stemKeys(text, guess.possible), ...ends.map(partKey)];
}

export function mayBeCompound(term: string): boolean {
  const { length } = term;
  const fits = length >= MIN_PART_LENGTH + MIN_REST_LENGTH && length <= MAX_WORD_LENGTH;
  return fits && /^[a-z]+$/.test(term);
}

/** We have no dictionary, so a compound's last part may begin at any letter. */
export function endsOf(word: string, minLength = MIN_PART_LENGTH): string[] {
  const length = word.length - MIN_REST_LENGTH - minLength + 1;
  return Array.from({ length }, (_, n) => word.slice(MIN_REST_LENGTH + n));
}

export function beginningsOf(word: string, minLength: number): string[] {
  return endsOf(word, minLength).map(({ length }) => word.slice(0, length));
}
