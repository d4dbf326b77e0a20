import { z } from 'zod';
import { BadSetting } from './environment';
import { parseYaml } from './yaml-file';

const parse = (text) => parseYaml(z.unknown(), text, 'a.yaml');
const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');
const nested = (depth, inner = '') => '['.repeat(depth) + inner + ']'.repeat(depth);

it.each([120, 10_000])('takes %i uses of one anchor', (count) => {
  const written = parse(`- &paths {path: [notes, /srv/shared]}\n${lines(count, () => '- *paths')}`);
  expect(written).toEqual(Array(count + 1).fill({ path: ['notes', '/srv/shared'] }));
});

it('takes 64 levels', () => {
  expect(JSON.stringify(parse(nested(64)))).toBe(nested(64));
  expect(parse(lines(64, (n) => `${' '.repeat(n)}a:`))).toHaveProperty('a.a.a');
});

it.each([
  ['65 levels', `\n${nested(65)}`, /^a.yaml, line 2: .*depth limit of 64/],
  ['deep brackets', nested(400_000), /line 1: .*depth limit/],
  ['deep dashes', '- '.repeat(400_000), /line 1: .*depth limit/],
  ['deep indentation', lines(1000, (n) => `${' '.repeat(n)}a:`), /line 65: .*depth limit/],
  ['depth made of aliases', `- &a ${nested(40)}\n- ${nested(40, '*a')}`, /aliases.*depth limit/],
  [
    'an alias bomb',
    `- &a0 [x]\n${lines(30, (n) => `- &a${n + 1} [${`*a${n},`.repeat(9)}]`)}`,
    /line 7: the aliases stand for over/,
  ],
  ['many uses of a long text', `- &a ${'x'.repeat(500_000)}\n- [*a, *a, *a]`, /aliases stand for/],
  ['too many aliases', `- &a x\n${lines(10_001, () => '- *a')}`, /over 10000 aliases/],
  ['an anchor that holds itself', '&a [*a]', /\*a stands inside its own anchor/],
  ['a very long list', `[${'[],'.repeat(300_000)}]`, /over 200000 YAML tokens/],
  ['a huge file', nested(500_001), /a.yaml is over the limit of 1000000 characters/],
])('refuses %s', (_, text, message) => {
  expect(() => parse(text)).toThrow(
    expect.objectContaining({ constructor: BadSetting, message: expect.stringMatching(message) }),
  );
});
