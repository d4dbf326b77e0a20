// These rules are strict, because the agent never sees a line that they remove.

import {
  DATE,
  FIELD,
  MAX_HEADER_LINES,
  SEPARATOR,
  WRAPPED_LENGTH,
  endsInColon,
  hasTimestamp,
  isQuoted,
  unquoted,
} from './quotes';

/** Mail programs put a link's target after its text, as in "bob@x<mailto:bob@x>". */
const LINK_TARGET = /[<[](mailto|https?|tel):[^\s<>[\]]*[>\]]/g;
const BARE_QUOTE_MARK = /^>[>\s]*$/;

/** Each candidate costs a hash of the original's length, so a mail gets only this many. */
const MAX_CANDIDATES = 100;

/** This recognises a copy of an earlier mail. Both members refer to its normalized text. */
export interface Original {
  readonly length: number;
  matches(text: string): boolean;
}

type NamesAuthor = (text: string) => boolean;

interface Reply {
  readonly lines: readonly string[];
  readonly namesAuthor: NamesAuthor;
}

/** Removes what mail programs change when they quote a text: spacing, quote marks, bold and links. */
export function normalized(text: string): string {
  return text.replace(LINK_TARGET, '').replace(/[\s>*]+/g, '');
}

export function originalOf(text: string): Original {
  const expected = normalized(text);
  return { length: expected.length, matches: (it) => it === expected };
}

/**
 * Leaves out a whole and unchanged copy of the original, with the lines that introduce it. All else
 * stays, because no rule can tell a quote or a signature from what the sender wrote.
 */
export function withoutCopy(body: string, original: Original, namesAuthor: NamesAuthor): string {
  const lines = body.split('\n');
  const reply = { lines, namesAuthor };
  const copy = copyIn(reply, original);
  if (!copy) return body;
  let [start, end] = [introductionTo(reply, copy.start) ?? copy.start, copy.end];
  while (BARE_QUOTE_MARK.test(lines[start - 1] ?? '')) start -= 1;
  while (BARE_QUOTE_MARK.test(lines[end] ?? '')) end += 1;
  return [...lines.slice(0, start), ...lines.slice(end)].join('\n').trim();
}

/** Tries each run of lines that has the original's length, and is quoted or introduced. */
function copyIn(reply: Reply, original: Original): { start: number; end: number } | undefined {
  const { lines } = reply;
  // Both maps lead from an offset in the normalized text to a line.
  const [starts, ends] = [new Map<number, number>(), new Map<number, number>()];
  let text = '';
  for (const [n, line] of lines.map(normalized).entries()) {
    if (line === '') continue;
    starts.set(text.length, n);
    text += line;
    ends.set(text.length, n + 1);
  }
  let tried = 0;
  for (const [offset, start] of starts) {
    const end = ends.get(offset + original.length);
    if (end === undefined || end <= start) continue;
    if (!isQuoted(lines[start]) && introductionTo(reply, start) === undefined) continue;
    if (original.matches(text.slice(offset, offset + original.length))) return { start, end };
    if ((tried += 1) === MAX_CANDIDATES) break;
  }
  return undefined;
}

/** Where an author has no name, mail programs show the address or its part before the "@". */
export function mentionOf(address: string, name = ''): NamesAuthor {
  const names = [address, name === '' ? address.replace(/@.*/, '') : name].map(wordsOf);
  return (text) => names.some((it) => wordsOf(text).includes(it));
}

/** Returns the first of the lines that introduce the author's mail at line `start`, if any do. */
function introductionTo(reply: Reply, start: number): number | undefined {
  const { lines } = reply;
  const end = endOfTextAbove(lines, start);
  // A mail program quotes the headers that it copies if, and only if, it quotes the text.
  const mayBeHeaders = isQuoted(lines[end - 1]) === isQuoted(lines[start]);
  const first =
    (mayBeHeaders ? headersEndingAt(reply, end) : undefined) ?? attributionEndingAt(reply, end);
  if (first === undefined) return undefined;
  const above = endOfTextAbove(lines, first);
  return SEPARATOR.test(unquoted(lines[above - 1])) ? above - 1 : first;
}

/** Copied headers begin with the author, and go on with a date and at least one more field. */
function headersEndingAt({ lines, namesAuthor }: Reply, end: number): number | undefined {
  const below: string[] = [];
  for (let n = end - 1; n >= Math.max(0, end - MAX_HEADER_LINES); n -= 1) {
    const line = unquoted(lines[n]);
    if (FIELD.test(line)) {
      if (below.length >= 2 && below.some((it) => DATE.test(it)) && namesAuthor(line)) return n;
      below.push(line);
    } else if (line === '' || (lines[n - 1] ?? '').length < WRAPPED_LENGTH) break;
  }
  return undefined;
}

/** An attribution, such as "On 1 Jan 2030 at 10:00, Ann wrote:", may be wrapped once. */
function attributionEndingAt({ lines, namesAuthor }: Reply, end: number): number | undefined {
  const [previous, last] = [unquoted(lines[end - 2]), unquoted(lines[end - 1])];
  // Some programs join the reply and the attribution in one line, with only spaces between them.
  if (!endsInColon(last) || /\s{3}/.test(last)) return undefined;
  if (hasTimestamp(last)) return namesAuthor(last) ? end - 1 : undefined;
  // A wrapped attribution is a paragraph of its own, and breaks within or after its author.
  const isParagraph = end >= 3 && unquoted(lines[end - 3]) === '';
  const author = previous.endsWith('<') ? previous + last : previous;
  const mayBeWrapped = isParagraph && hasTimestamp(previous) && (previous + last).includes('@');
  return mayBeWrapped && namesAuthor(author) ? end - 2 : undefined;
}

function endOfTextAbove(lines: readonly string[], start: number): number {
  let end = start;
  while (end > 0 && unquoted(lines[end - 1]) === '') end -= 1;
  return end;
}

/** Puts a space around each word, so that one result includes another only as whole words. */
function wordsOf(text: string): string {
  return ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ')} `;
}
