/** The letters, marks and signs of the scripts that run from right to left, without their digits. */
const RTL = String.raw`\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc`;
const LTR_LETTER = String.raw`(?![${RTL}])\p{L}`;
const NUMBER = String.raw`[\p{Sc}#]?\p{Nd}+(?:[.,:/+\u066b\u066c-]\p{Nd}+)*[%\p{Sc}]?`;

export const RTL_CHARACTERS = new RegExp(`[${RTL}]`, 'gu');
const LTR_LETTERS = new RegExp(LTR_LETTER, 'gu');

/** A tab ends a run, so that the cells of a table keep their order. */
const LTR_RUNS = new RegExp(
  String.raw`\p{Nd}*${LTR_LETTER}(?:[^\t${RTL}]*(?![${RTL}])[\p{L}\p{M}\p{Nd}])?|${NUMBER}`,
  'gu',
);
const RTL_RUNS = new RegExp(String.raw`[${RTL}](?:(?:(?!${LTR_LETTER})[^\t])*[${RTL}])?`, 'gu');

const OPENING = '([{';
const CLOSING = ')]}';

export function hasRtl(text: string): boolean {
  return text.search(RTL_CHARACTERS) >= 0;
}

export function isMostlyRtl(text: string): boolean {
  return (text.match(RTL_CHARACTERS)?.length ?? 0) > (text.match(LTR_LETTERS)?.length ?? 0);
}

/** Judges a line by the scripts at its two ends. Returns undefined if they differ. */
export function runsRightToLeft(line: string): boolean | undefined {
  const letters = line.match(/\p{L}/gu) ?? [];
  const [left, right] = [letters[0], letters.at(-1)].map((letter) => hasRtl(letter ?? ''));
  return left === right ? left === true || isMostlyRtl(line) : undefined;
}

/** Converts a line from visual order to logical order, or back. */
export function reordered(line: string, isRtl: boolean): string {
  return isRtl
    ? reversed(line.replace(LTR_RUNS, reversed))
    : line.replace(RTL_RUNS, (run) => reordered(run, true));
}

/** Some producers store a mirrored bracket by its shape, so only its neighbours tell which it is. */
export function withBracketsTurned(line: string): string {
  return line
    .replace(/(?<!\S)[)\]}](?=[\p{L}\p{N}])/gu, (it) => OPENING.charAt(CLOSING.indexOf(it)))
    .replace(/(?<=\S)[([{](?=[\s.,:;!?،]|$)/gu, (it) => CLOSING.charAt(OPENING.indexOf(it)));
}

export function reversed(text: string): string {
  return Array.from(text).reverse().join('');
}
