import { firstPieceOf } from '#libs/platform/search';

const MAX_PASSAGE_LENGTH = 1200;
const MAX_HEADING_LENGTH = 200;

/** This bounds the projector's work. Even the longest document has fewer passages if its headings are ignored. */
const MAX_PASSAGES = 2000;

export interface Section {
  readonly heading: string | null;
  /** The line on which the section begins, counted from 1. */
  readonly line: number;
  readonly text: string;
}

export function passagesOf(document: string): Section[] {
  const text = document.replace(/\r\n?/g, '\n');
  const passages = sectionsOf(text).flatMap(cut);
  return passages.length > MAX_PASSAGES ? cut({ heading: null, line: 1, text }) : passages;
}

function sectionsOf(document: string): Section[] {
  const sections = [{ heading: null as string | null, line: 1, lines: [] as string[] }];
  let fence: string | undefined;
  for (const [n, line] of document.split('\n').entries()) {
    const mark = /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
    const marked = fence ? undefined : /^\uFEFF?#{1,6}[ \t]+(\S.*)/.exec(line)?.[1];
    const heading = marked?.slice(0, MAX_HEADING_LENGTH).trim().replace(/ #+$/, '');
    if (heading !== undefined) sections.push({ heading, line: n + 1, lines: [] });
    sections.at(-1)?.lines.push(line);
  }
  return sections.map(({ lines, ...section }) => ({ ...section, text: lines.join('\n') }));
}

function cut({ heading, line, text }: Section): Section[] {
  const passages = [];
  for (let start = 0, next = line; start < text.length;) {
    const piece = firstPieceOf(text.slice(start), MAX_PASSAGE_LENGTH);
    const blank = piece.slice(0, piece.length - piece.trimStart().length);
    if (blank !== piece)
      passages.push({ heading, line: next + breaksIn(blank), text: piece.trim() });
    start += piece.length;
    next += breaksIn(piece);
  }
  return passages;
}

function breaksIn(text: string): number {
  return text.split('\n').length - 1;
}
