import { spansOf } from '../markdown';
import { textOf } from '../spans';
import { entitiesOf, splitForTelegram } from './entities';

const formatted = (text) => spansOf([{ text, isMarkdown: true }]);
const shown = (spans) =>
  entitiesOf(spans).map(({ type, offset, length }) => [type, textOf(spans).substr(offset, length)]);

it('sets a mention as code even across styles, and keeps other styles off code', () => {
  expect(shown(formatted('😀 @**all** **a `b`** https://x.test/@me'))).toEqual([
    ['code', '@all'],
    ['bold', 'a '],
    ['code', 'b'],
    ['code', 'https://x.test/@me'],
  ]);
});

it('cuts a text with more entities than Telegram heeds, and sets a dense one as a block', () => {
  const parts = splitForTelegram(formatted('**Name** and some more words\n'.repeat(150)));
  expect(parts.map((part) => shown(part).length <= 100)).toEqual([true, true]);
  expect(parts.flatMap(shown)).toEqual(Array(150).fill(['bold', 'Name']));
  expect(shown([{ text: '@a '.repeat(101) }])).toEqual([['pre', '@a '.repeat(101)]]);
});
