// We split and normalise words ourselves, because PostgreSQL's handling of non-ASCII letters
// depends on its locale and extensions.

const MAX_WORD_LENGTH = 64;
const MAX_QUERY_TERMS = 64;

/** These scripts put no space between words, or between a word and its particles. */
export const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const RUNS = new RegExp(
  String.raw`(?<unspaced>${UNSPACED}+)|(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}])+`,
  'gu',
);

/** Search ignores accents, the vowel marks of Hebrew and Arabic, and invisible characters. */
const IGNORED = /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]|\p{DI}/gu;

/** Unicode does not decompose these letters, but people type the plain forms for them. */
const PLAIN: Readonly<Record<string, string>> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ı: 'i',
  ς: 'σ',
};

/** These Chinese characters and Japanese kana are grammar, and say nothing about a topic. */
const PARTICLES =
  /^[\p{sc=Hiragana}的了是在有和与我你他她它们这那哪什么吗呢吧啊不也都就很个一私何]+$/u;

/** Returns the terms to index: each word, and in an unspaced script each character and each pair. */
export function termsOf(text: string): string[] {
  return runsOf(text)
    .flatMap((run) => (typeof run === 'string' ? run : [...run, ...pairsOf(run)]))
    .map(asciiOf);
}

/**
 * Returns the terms to search for. With `loosely`, pairs of kana count too, and so do particles if
 * the query has nothing else.
 */
export function termsToFind(query: string, { loosely }: { loosely: boolean }): string[] {
  const all = runsOf(query).flatMap((run) => {
    if (typeof run === 'string' || run.length === 1) return run;
    return [...pairsOf(run), ...run.filter((character) => /\p{sc=Han}/u.test(character))];
  });
  const telling = all.filter(
    (term) => !PARTICLES.test(term) || (loosely && /^\p{sc=Hiragana}{2}$/u.test(term)),
  );
  const terms = telling.length === 0 && loosely ? all : telling;
  return [...new Set(terms)].slice(0, MAX_QUERY_TERMS).map(asciiOf);
}

/** Splits a text into words, and into lists of characters for runs in an unspaced script. */
function runsOf(text: string): (string | string[])[] {
  const folded = text
    .normalize('NFKD')
    .toLowerCase()
    .replace(IGNORED, '')
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter] ?? letter)
    .normalize('NFC');
  return Array.from(folded.matchAll(RUNS), ({ 0: run, groups }) =>
    groups?.unspaced ? Array.from(run) : run.slice(0, MAX_WORD_LENGTH),
  );
}

function pairsOf(characters: readonly string[]): string[] {
  return characters.slice(1).map((second, n) => `${characters[n] ?? ''}${second}`);
}

function asciiOf(term: string): string {
  return /^[a-z\d]+$/.test(term) ? term : `u0${Buffer.from(term).toString('hex')}`;
}
