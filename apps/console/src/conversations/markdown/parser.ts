import MarkdownIt, { type StateBlock, type StateCore, type StateInline } from 'markdown-it';

export const MAX_DEPTH = 32;
const MAX_FORMULA_LINES = 100;

/** A closing dollar follows no space and precedes no word, which rules out "$5 and $10". */
const FORMULAS = [
  { pattern: /\$\$([^$`]{1,2000})\$\$(?![\w$])/y, type: 'formula_block' },
  { pattern: /\$(?!\s)((?:\\.|[^$\\`\n]){1,500})(?<!\s)\$(?![\w$])/y, type: 'formula' },
  { pattern: /\\\((.{1,500}?)\\\)/y, type: 'formula' },
  // Brackets around plain words are only escaped, as in a citation.
  { pattern: /\\\[(?![\p{L}\d ,.]*\\\])([^]{1,2000}?)\\\]/uy, type: 'formula_block' },
];

/** This matches what stands between the signs in "$5, or 4$" and in "$$ or $$". */
const PROSE = /^[\d.,]*[kM]?\s+\p{L}{2,}\s/u;

/** We use only the parser. No HTML string is ever built, so HTML in a reply stays text. */
export const parser = new MarkdownIt({ html: false, linkify: true, maxNesting: 2 * MAX_DEPTH });
// Otherwise a file name such as notes.md would become a link.
parser.linkify.set({ fuzzyLink: false });
parser.inline.ruler.before('escape', 'formula', formulaInText);
parser.block.ruler.before('table', 'formula_block', formulaOnItsLines, { alt: ['paragraph'] });
parser.core.ruler.push('task', markTasks);

function formulaInText(state: StateInline, isSilent: boolean): boolean {
  const { src, pos, posMax } = state;
  const isDollar = src[pos] === '$';
  if (isDollar ? /[\w$]/.test(src.charAt(pos - 1)) : src[pos] !== '\\') return false;
  for (const { pattern, type } of FORMULAS) {
    pattern.lastIndex = pos;
    const [whole = '', tex] = pattern.exec(src) ?? [];
    if (!tex || pos + whole.length > posMax || (isDollar && PROSE.test(tex))) continue;
    if (!isSilent) state.push(type, 'math', 0).content = tex.trim();
    state.pos += whole.length;
    return true;
  }
  return false;
}

/** Takes the lines before other rules do, which would read "- b" as a list and "=" as a heading. */
function formulaOnItsLines(
  state: StateBlock,
  first: number,
  end: number,
  isSilent: boolean,
): boolean {
  const lineAt = (n: number): string => state.getLines(n, n + 1, 0, false).trim();
  const opening = lineAt(first);
  const closing = opening.startsWith('$$') ? '$$' : opening.startsWith('\\[') && '\\]';
  if (!closing || opening.includes(closing, 2) || PROSE.test(opening.slice(2))) return false;
  for (let last = first + 1; last < Math.min(end, first + MAX_FORMULA_LINES); last += 1) {
    const line = lineAt(last);
    if (!line.includes(closing)) continue;
    if (line.indexOf(closing) !== line.length - 2) return false;
    if (isSilent) return true;
    const whole = state.getLines(first, last + 1, state.blkIndent, false).trim();
    state.push('formula_block', 'math', 0).content = whole.slice(2, -2).trim();
    state.line = last + 1;
    return true;
  }
  return false;
}

function markTasks({ tokens, Token }: StateCore): void {
  for (const [n, { content, children }] of tokens.entries()) {
    const [box] = /^\[[ xX]\] /.exec(content) ?? [];
    const text = children?.[0];
    if (!box || tokens[n - 2]?.type !== 'list_item_open' || !text?.content.startsWith(box))
      continue;
    text.content = text.content.slice(box.length);
    children?.unshift(new Token(box === '[ ] ' ? 'task_open' : 'task_done', '', 0));
  }
}
