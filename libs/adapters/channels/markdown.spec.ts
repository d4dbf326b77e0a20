import fc from 'fast-check';
import { spansOf } from './markdown';
import { splitSpans, textOf } from './spans';

const formatted = (text) => spansOf([{ text, isMarkdown: true }]);

it.each([
  ['# Plan\nText', 'Plan\n\nText'],
  ['- a\n  - b\n    more\n- c\n\nEnd', '• a\n   • b\n      more\n• c\n\nEnd'],
  ['3. a\n4. b', '3. a\n4. b'],
  ['- [ ] a\n- [x] b', '• ☐ a\n• ☑ b'],
  ['[https://bank.test](https://evil.test)', 'https://bank.test (https://evil.test)'],
  ['![chart](https://x.test/?q=secret)', 'chart (https://x.test/?q=secret)'],
  ['https://x.test/a_b_/%20c and notes.md', 'https://x.test/a_b_/%20c and notes.md'],
  ['<b>snake_case_name</b> <!channel>', '<b>snake_case_name</b> <!channel>'],
  ['[a](javascript:alert(1))', '[a](javascript:alert(1))'],
  ['|a|bb|\n|-|-|\n|ccc|d|', 'a    bb\n---  --\nccc  d'],
  [`|a|b|\n|-|-|\n|1|${'x'.repeat(60)}|\n|2|y|`, `a: 1\nb: ${'x'.repeat(60)}\n\na: 2\nb: y`],
  ['a\r\n\r\n```\r\n*b*', 'a\n\n*b*'],
  ['[only]: https://x.test', '[only]: https://x.test'],
  [`${'>'.repeat(100)} deep`, `${'>'.repeat(100)} deep`],
])('shows %j as %j', (markdown, shown) => {
  expect(textOf(formatted(markdown))).toBe(shown);
});

it('gives each span its styles', () => {
  expect(formatted('> **a *b*** ~~c~~\n\n```ts\nd\n```')).toEqual([
    { text: 'a ', bold: true, block: 'quote' },
    { text: 'b', bold: true, italic: true, block: 'quote' },
    { text: ' ', block: 'quote' },
    { text: 'c', strike: true, block: 'quote' },
    { text: '\n\n' },
    { text: 'd', block: 'pre', language: 'ts' },
  ]);
});

it('leaves a passage that is not Markdown as it is', () => {
  expect(spansOf([{ text: '**a** [b](c)' }])).toEqual([{ text: '**a** [b](c)' }]);
});

it('loses no word of any text, and keeps each style when it cuts', () => {
  const marks = [
    '**',
    '*',
    '`',
    '```\n',
    '\n',
    '\n\n',
    '- ',
    '> ',
    '# ',
    ' ',
    '😀',
    'https://x.y/',
  ];
  const texts = fc.string({ unit: fc.constantFrom(...marks, '文'), maxLength: 60, size: 'max' });
  const characters = (spans) =>
    spans.flatMap(({ text, link: _, ...style }) =>
      [...text.replace(/\s/g, '')].map((it) => [it, style]),
    );
  fc.assert(
    fc.property(texts, fc.integer({ min: 2, max: 30 }), (text, limit) => {
      const spans = formatted(text);
      // What follows the marks that open a code block names its language, and is not shown.
      if (!/```/.test(text)) expect(textOf(spans).split('文').length).toBe(text.split('文').length);
      const parts = splitSpans(spans, limit);
      expect(parts.filter((part) => textOf(part).length > limit)).toEqual([]);
      expect(characters(parts.flat())).toEqual(characters(spans));
    }),
  );
});
