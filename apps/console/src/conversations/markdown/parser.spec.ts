import { parser } from './parser';

const leavesOf = (text) => parser.parse(text, {}).flatMap((token) => token.children ?? token);
const formulasIn = (text) =>
  leavesOf(text)
    .filter(({ type }) => type.startsWith('formula'))
    .map(({ type, content }) => (type === 'formula' ? content : [content]));

it.each([
  'It costs $5 and $10.',
  'From $5-$10, or $5/$6, or ($5)($6).',
  'Pay $5, or 4$ in cash.',
  'US$5 or AU$ 7',
  'Between $1,000.50 and **$2k**',
  'Rated $$ or $$$, not $$ and $$.',
  '$$ is cheap\nand so is $$',
  'Set $PATH:$HOME/$USER',
  'For $5, run `echo a$`',
  String.raw`An escaped \$x\$, and a source \[1\]`,
  '```\n$x$\n```',
  '$$\nx = 1',
])('finds no formula in %j', (text) => expect(formulasIn(text)).toEqual([]));

it.each([
  ['So $a_1 * b_2 * c$, and $2x$.', ['a_1 * b_2 * c', '2x']],
  ['For $5 you get $x^2$.', ['x^2']],
  [String.raw`It is $\$5 + n$`, [String.raw`\$5 + n`]],
  [String.raw`Both \( a \) and \[ b^2 \]`, ['a', ['b^2']]],
  ['$$ E = mc^2 $$', [['E = mc^2']]],
  ['Then:\n$$\na\n=\n- b\n$$\nDone', [['a\n=\n- b']]],
  ['1. Then\r\n   \\[\r\n   a\r\n   + b\r\n   \\]', [['a\n+ b']]],
  ['> $$\n> a\n> $$', [['a']]],
  ['| $a$ | $5 |\n| - | - |\n| $6 | 7$ |', ['a']],
])('finds the formulas in %j', (text, formulas) => expect(formulasIn(text)).toEqual(formulas));

it('reads a box as a task only at the start of a list item', () => {
  const leaves = leavesOf('- [x] Pack\n- [ ] Go\n- Say [x] twice\n\n[ ] Alone');
  const shown = leaves.filter(({ nesting }) => nesting === 0).map((it) => it.content || it.type);
  expect(shown).toEqual(['task_done', 'Pack', 'task_open', 'Go', 'Say [x] twice', '[ ] Alone']);
});
