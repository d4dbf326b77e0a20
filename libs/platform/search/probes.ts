import { termsToFind } from '../text';
import {
  MIN_PART_LENGTH,
  beginningsOf,
  endsOf,
  mayBeCompound,
  partKey,
  stemKeys,
  wordKey,
} from './keys';
import { ENGLISH, LANGUAGES, guessLanguage, type Guess, type Language } from './languages';
import { stemOf, termOf, wordsOf } from './words';

const MAX_WORDS = 64;

/** Splitting a word takes about a hundred keys, so only the first few long words are split. */
const MAX_SPLIT_WORDS = 8;

const MIN_UNFINISHED_LENGTH = 3;

const WEIGHTS = { same: 1, form: 0.9, inside: 0.7, unfinished: 0.5, half: 0.4, doubtful: 0.2 };

/** A match of less weight improves a text's rank, but does not find the text by itself. */
export const FINDING_WEIGHT = 0.3;

/**
 * A person who types may not have finished the last word. An automatic recall is `unasked`, and
 * must rather miss a text than bring in one that has nothing to do with the message.
 */
export type Manner = 'typed' | 'asked' | 'unasked';

/** A probe is one way in which a text can match one word of a query: by having any of these keys. */
export interface Probe {
  /** Of the probes with the same subject, only the best that matches counts. */
  readonly subject: string;
  readonly weight: number;
  readonly keys: readonly string[];
  /** A key of the text need only begin with one of the keys. */
  readonly isPrefix?: boolean;
}

interface Reading {
  readonly languages: readonly Language[];
  /** If the query's words may be compounds or parts of one, they are so in these languages. */
  readonly compounding: readonly Language[];
  readonly minHalfLength: number;
}

export function probesFor(query: string, manner: Manner): Probe[] {
  const all = wordsOf(query);
  const guess = guessLanguage(all.map(({ text }) => text));
  const words = [...new Set(all.flatMap(({ text, isUnspaced }) => (isUnspaced ? [] : text)))];
  const telling = words.filter((word) => !guess.isFiller(word)).slice(0, MAX_WORDS);
  const reading = readingOf(guess, manner);
  const unspaced = all.flatMap(({ text, isUnspaced }) => (isUnspaced ? text : [])).join(' ');
  const probes = [
    ...telling.flatMap((word) => wholeProbes(word, reading)),
    ...telling
      .filter((word) => mayBeCompound(termOf(word)))
      .slice(0, MAX_SPLIT_WORDS)
      .flatMap((word) => halfProbes(word, reading)),
    ...termsToFind(unspaced, { loosely: manner !== 'unasked' }).map((term) => sameAs(term)),
  ].filter(({ keys }) => keys.length > 0);
  if (manner === 'unasked') return probes;

  const fillers = words.filter(guess.isFiller).slice(0, MAX_WORDS);
  const last = all.at(-1);
  const isUnfinished =
    manner === 'typed' &&
    last?.end === query.length &&
    last.text.length >= MIN_UNFINISHED_LENGTH &&
    (telling.includes(last.text) || words.length === 1);
  return [
    ...probes,
    ...(isUnfinished ? [{ ...sameAs(termOf(last.text), WEIGHTS.unfinished), isPrefix: true }] : []),
    ...(probes.length === 0 ? fillers.map((it) => sameAs(termOf(it))) : doubtsOf(fillers, guess)),
  ];
}

function readingOf({ possible, mayCompound }: Guess, manner: Manner): Reading {
  // A query may ask in one language for a word of another.
  const languages = manner === 'unasked' ? possible : LANGUAGES;
  const hasCompounds = mayCompound || manner !== 'unasked';
  return {
    languages,
    compounding: hasCompounds ? languages.filter(({ compounds }) => compounds) : [],
    minHalfLength: manner === 'unasked' ? MIN_PART_LENGTH + 1 : MIN_PART_LENGTH,
  };
}

function sameAs(term: string, weight = WEIGHTS.same): Probe {
  return { subject: term, weight, keys: [wordKey(term)] };
}

function wholeProbes(word: string, { languages, compounding }: Reading): Probe[] {
  const subject = termOf(word);
  // A stem may be too short to look for, or may be spelled unlike the word's beginning.
  const parts = compounding
    .flatMap((language) => [subject, stemOf(word, language) ?? ''])
    .filter(({ length }) => length >= MIN_PART_LENGTH);
  return [
    sameAs(subject),
    { subject, weight: WEIGHTS.form, keys: stemKeys(word, languages) },
    { subject, weight: WEIGHTS.inside, keys: [...new Set(parts)].map(partKey), isPrefix: true },
  ];
}

/** These find "Termin beim Zahnarzt" for "Zahnarzttermin". A split into non-words matches nothing. */
function halfProbes(word: string, { compounding, minHalfLength }: Reading): Probe[] {
  return [beginningsOf, endsOf].map((halvesOf, n) => {
    const keys = halvesOf(word, minHalfLength).flatMap((half) =>
      stemKeys(
        half,
        compounding.filter((it) => (stemOf(half, it)?.length ?? 0) >= MIN_PART_LENGTH),
      ),
    );
    return { subject: `${termOf(word)} ${n}`, weight: WEIGHTS.half, keys: [...new Set(keys)] };
  });
}

/** A query's only filler may well be a name, as "Ben" is in "Ben birthday". */
function doubtsOf(fillers: readonly string[], { isFirm }: Guess): Probe[] {
  const doubtful = isFirm ? [] : fillers.filter((word) => !ENGLISH.fillers.has(word));
  return doubtful.map((word) => sameAs(termOf(word), WEIGHTS.doubtful));
}
