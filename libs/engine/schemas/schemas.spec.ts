import { range } from '../../../test/support/until';
import { areQuick, argumentsProblem, argumentsProblems, schemaProblem } from './checks';

const object = (properties, more = {}) => ({ type: 'object', properties, ...more });

it('names what is wrong with arguments', () => {
  const schema = object(
    { path: { type: 'string' } },
    { required: ['path'], additionalProperties: false },
  );
  expect(argumentsProblem(schema, { path: 'a' })).toBeUndefined();
  expect(argumentsProblem(schema, {})).toMatch(/required property 'path'/);
  expect(argumentsProblem(schema, { path: 1 })).toBe('arguments/path must be string.');
  expect(argumentsProblem(schema, { path: 'a', mode: 1 })).toMatch(/additional properties: mode/);
  expect(argumentsProblem({}, [])).toMatch(/must be a JSON object/);
});

it.each([
  ['http://json-schema.org/draft-07/schema#', { items: [{ type: 'string' }] }],
  ['https://json-schema.org/draft/2019-09/schema', { items: [{ type: 'string' }] }],
  ['https://json-schema.org/draft/2020-12/schema', { prefixItems: [{ type: 'string' }] }],
  [undefined, { items: [{ type: 'string' }] }],
  [undefined, { prefixItems: [{ type: 'string' }] }],
])('reads the dialect %s', ($schema, pair) => {
  const schema = object({ pair }, { $schema, 'x-vendor': true });
  expect(argumentsProblem(schema, { pair: ['a', 1] })).toBeUndefined();
  expect(argumentsProblem(schema, { pair: [1] })).toMatch(/pair\/0 must be string/);
});

it.each([
  ['an unknown type', { type: 'text' }],
  ['a remote reference', { $ref: 'https://schemas.invalid/a.json' }],
  ['a broken pattern', object({ a: { pattern: '(' } })],
  ['too many levels', range(48).reduce((items) => ({ items }), {})],
  ['too much', { description: 'x'.repeat(70_000) }],
])('refuses a schema with %s', (_, schema) => {
  expect(schemaProblem(schema)).toEqual(expect.any(String));
});

it('keeps two schemas with one $id apart, and does not let $async pass everything', () => {
  expect(argumentsProblem({ $id: 'same', required: ['a'] }, { a: 1 })).toBeUndefined();
  expect(argumentsProblem({ $id: 'same', $async: true, required: ['b'] }, { a: 1 })).toMatch(/'b'/);
});

it('comes to an end on a pattern or reference that would not', () => {
  expect(
    argumentsProblem(object({ a: { pattern: '^(?=a)(a+)+$' } }), { a: `${'a'.repeat(80)}!` }),
  ).toMatch(/did not end/);
  expect(argumentsProblem({ allOf: [{ $ref: '#' }] }, {})).toMatch(/could not be checked/);
});

it('gives the calls of one step one allowance of time', () => {
  const schema = object({ a: { pattern: '^(a+)+$' } });
  const uses = ['a', `${'a'.repeat(80)}!`, 'a'].map((a) => ({ schema, args: { a } }));
  expect(argumentsProblems(uses)).toEqual([
    undefined,
    expect.stringMatching(/did not end/),
    expect.stringMatching(/did not end/),
  ]);
});

it.each([
  [
    'draft 4 bounds',
    { id: 'n', minimum: 1, exclusiveMinimum: true, maximum: 2, exclusiveMaximum: false },
    2,
    1,
  ],
  ['a draft 3 flag', { type: 'string', required: true }, 'a', 1],
  ['nullable with a type', { type: 'string', nullable: true }, null, 1],
  ['nullable without one', { anyOf: [{ type: 'string' }], nullable: true }, 'a', 1],
  [
    'keywords left null',
    { type: 'string', description: null, enum: ['a'], default: null },
    'a',
    'b',
  ],
  ['an unknown format', { type: 'integer', format: 'uint32' }, 1, 1.5],
  ['a local reference', { $ref: '#/$defs/id' }, 'a', 1],
  [
    'a property named like a keyword',
    object({ id: { const: { id: 1 } } }),
    { id: { id: 1 } },
    { id: {} },
  ],
  ['escapes that Unicode mode refuses', { pattern: '^\\_\\-$' }, '_-', '-_'],
  ["Python's patterns", { pattern: '(?i)\\A(?P<word>ab)\\\\Z\\Z' }, 'aB\\Z', 'ab\\Zc'],
  ['a look-ahead', { pattern: '^(?!\\.)[a-z.]+$' }, 'a.b', '.a'],
])('reads a schema with %s', (_, a, fitting, unfitting) => {
  const schema = object({ a }, { $defs: { id: { type: 'string' } } });
  expect(schemaProblem(schema)).toBeUndefined();
  expect(argumentsProblem(schema, { a: fitting })).toBeUndefined();
  expect(argumentsProblem(schema, { a: unfitting })).toMatch(/^arguments\/a/);
});

it('names a problem, and does not throw, if the arguments break the validator', () => {
  const schema = { properties: { x: { enum: [{ a: 1 }, { a: 2 }] } } };
  expect(argumentsProblem(schema, { x: { valueOf: 1 } })).toMatch(/could not be checked/);
});

it('takes for quick only a check that can neither loop nor multiply', () => {
  const isQuick = (x, value) => areQuick([{ schema: { properties: { x } }, args: { x: value } }]);
  expect(isQuick({ type: 'string' }, 'a short note')).toBe(true);
  for (const schema of [
    { pattern: 'a' },
    { $ref: '#' },
    { $dynamicRef: '#a' },
    { uniqueItems: true },
  ])
    expect(isQuick(schema, 'a')).toBe(false);
  expect(isQuick({ contains: { anyOf: Array(300).fill(false) } }, Array(300).fill(0))).toBe(false);
});
