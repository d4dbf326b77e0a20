import { Table, given, insert, remove, sessionDeletedBy, update } from './index';

const settled = (stream, outcome) => ({ type: 'tool.settled', stream, data: { outcome } });

const outcomes = {
  table: new Table('outcomes', { id: 'text', calls: 'integer' }),
  version: 1,
  changeFor({ type, data: { outcome: id } }) {
    if (type !== 'tool.settled') return undefined;
    return { group: id, apply: ([row]) => [{ id, calls: (row?.calls ?? 0) + 1 }] };
  },
};

/** Returns the rows that this fold makes of one event. */
function rowsOf(types, changeFor, more = {}) {
  const projection = { table: new Table('t', { id: 'text', ...types }), version: 1, changeFor };
  const data = { runId: 'run-1', list: [] };
  return given({ ...projection, ...more }, [{ type: 'run.started', data }]).rows;
}
const stored = (type, value) => rowsOf({ value: type }, () => insert({ id: 'a', value }))[0].value;

it('folds events, and compares rows in any order', () => {
  const two = given(outcomes, [settled('session-a', 'succeeded')]).when(
    settled('session-b', 'failed'),
    settled('session-b', 'succeeded'),
  );
  two.thenRows([
    { id: 'succeeded', calls: 2 },
    { id: 'failed', calls: 1 },
  ]);
  expect(() => two.thenRows([{ id: 'failed', calls: 1 }])).toThrow(/succeeded/);
});

it('leaves nothing of an erased stream, also in a row that it shared', () => {
  const rows = given(outcomes, [
    settled('session-a', 'succeeded'),
    settled('session-b', 'succeeded'),
    settled('session-b', 'failed'),
    { type: 'session.deleted', stream: 'session-b' },
  ]).rows;
  expect(rows).toEqual([{ id: 'succeeded', calls: 1 }]);
});

it("removes other streams' rows about an erased session if it is told how", () => {
  const spending = {
    table: new Table('spending', { id: 'text', sessionId: 'text' }),
    version: 1,
    erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
    changeFor: ({ type, id, data }) =>
      type === 'usage.recorded' ? insert({ id, sessionId: data.sessionId }) : undefined,
  };
  const used = (sessionId) => ({ type: 'usage.recorded', data: { sessionId } });
  const { rows } = given(spending, [used('1'), used('2'), { type: 'session.deleted' }]);
  expect(rows).toMatchObject([{ sessionId: '2' }]);
});

const circular = {};
circular.self = circular;

it.each([
  ['text', undefined, /undefined/],
  ['text', 1, /a number/],
  ['text', 'a\0', /NUL/],
  ['text', '\ud800', /lone surrogate/],
  ['integer', '1', /a string/],
  ['integer', 1.5, /a fraction/],
  ['integer', 2 ** 31, /beyond 32 bits/],
  ['float8', NaN, /NaN/],
  ['float8', Infinity, /Infinity/],
  ['boolean', 0, /a number/],
  ['json', new Date(0), /Date/],
  ['json', { a: new Set() }, /Set/],
  ['json', [undefined], /undefined/],
  ['json', { a: NaN }, /NaN/],
  ['json', circular, /circular/],
  ['jsonb', { 'a\0': 1 }, /NUL/],
])('refuses in a %s column what PostgreSQL would refuse or change (%#)', (type, value, cause) => {
  expect(() => stored(type, value)).toThrow(cause);
  expect(() => stored(type, value)).toThrow(/column "value".*run.started, revision 0 of session-1/);
});

it('gives a value back as PostgreSQL would', () => {
  expect(stored('integer', -0)).toBe(0);
  expect(stored('json', { b: '\0', a: undefined })).toStrictEqual({ b: '\0' });
  expect(Object.keys(stored('jsonb', { bb: 1, c: 2, a: 3 }))).toEqual(['a', 'c', 'bb']);
  const ids = rowsOf({}, () => ['😀', '\uffff', 'b', 'B'].map((id) => insert({ id })));
  expect(ids.map(({ id }) => id)).toEqual(['B', 'b', '\uffff', '😀']);
});

it.each([
  [() => insert({ id: 'a', n: 1, m: 2 }), /no column "m"/],
  [({ at }) => insert({ id: 'a', n: 1, at }), /no column "at". It has id, n/],
  [({ data }) => insert({ id: 'a', n: 1, list: data.list }), /no column "list"/],
  [() => update('a', 2), /update needs an object.*a number/],
  [() => [insert({ id: 'a', n: 1 }), update('a', () => {})], /update needs an object.*undefined/],
  [() => [insert({ id: 'a', n: 1 }), update('a', async () => ({ n: 2 }))], /cannot be async/],
  [() => insert({ id: '', n: 1 }), /1 to 2000 bytes/],
  [() => remove(7), /group must be a string/],
  [() => ({ id: 'a', n: 1 }), /changeFor must return/],
  [() => ({ group: 'a', apply: () => ({ id: 'a', n: 1 }) }), /list of rows/],
  [() => ({ group: 'a', apply: () => [{ id: 'b', n: 1 }] }), /must equal the change's group/],
  [() => Promise.reject(new Error('late')), /cannot be async/],
  [({ data }) => void data.list.push(1), /not extensible/],
  [() => [insert({ id: 'a', n: 1 }), update('a', (row) => ((row.n += 1), row))], /read only/],
])('refuses a fold that breaks a rule (%#)', (changeFor, cause) => {
  expect(() => rowsOf({ n: 'integer' }, changeFor)).toThrow(cause);
});

it('takes a row that spreads an event, and keeps only its columns', () => {
  const rows = rowsOf({ type: 'text' }, (event) => insert({ ...event, ...event.data }));
  expect(rows).toEqual([{ id: 'event-1', type: 'run.started' }]);
});

it('refuses one id in two groups', () => {
  const into = (team) => ({ group: team, apply: () => [{ id: 'a', team }] });
  const fold = () => rowsOf({ team: 'text' }, () => [into('x'), into('y')], { groupBy: 'team' });
  expect(fold).toThrow(/same id/);
});

it.each([
  [{ table: new Table('Calls', { id: 'text' }) }, /name "Calls"/],
  [{ table: new Table('calls__next', { id: 'text' }) }, /single underscores/],
  [{ table: new Table('t', { key: 'text' }) }, /column id/],
  [{ table: new Table('t', { id: 'text', 'a b': 'text' }) }, /"a b" must begin/],
  [{ table: new Table('t', { id: 'text', xmin: 'text' }) }, /PostgreSQL reserves/],
  [{ table: new Table('t', { id: 'text', aB: 'text', a_b: 'text' }) }, /shares the name/],
  [{ table: new Table('t', { id: 'text', a: 'string' }) }, /one of the types/],
  [{ table: new Table('t', { id: 'text', aB: 'text' }, ['(aB)']) }, /columns are id, a_b/],
  [{ table: new Table('t', { id: 'text' }, ['(id); select 1']) }, /semicolon/],
  [{ version: 0 }, /version/],
  [{ groupBy: 'calls' }, /groupBy/],
  [{ groupby: 'id' }, /no option groupby. Did you mean groupBy/],
  [{ erase: { field: 'id', valueFor: sessionDeletedBy } }, /Did you mean erasure/],
  [{ erasure: { field: 'nothing' } }, /erasure/],
])('refuses a definition that could not be stored (%#)', (change, cause) => {
  expect(() => given({ ...outcomes, ...change })).toThrow(cause);
});
