import fc from 'fast-check';
import {
  CustomProjections,
  Leases,
  ProjectionControl,
  Reader,
  Sweeper,
  Table,
  chain,
  forgetReadModels,
  insert,
  prepareReadModels,
} from '#libs/eventing';
import { messageOf } from '#libs/platform/logging';
import { given } from '#libs/projection-kit';
import { cleanUp } from '../support/cleanup';
import { draft } from '../support/given';
import { log, startNode } from '../support/node';
import { createDatabase, sql } from '../support/postgres';
import { until } from '../support/until';
import { sums } from './counter';

const { signal } = new AbortController();
const supervisor = { run: (work) => work(), explain: messageOf };
const fileOf = (projection, digest = 'a') => ({
  file: `${projection.table.name}.ts`,
  digest,
  projection,
  supervisor,
});

/** Each word has a row with the streams that said it, in order. `user` is a reserved word of SQL. */
const words = (more = {}) => ({
  table: new Table('words', { id: 'text', user: 'json' }),
  version: 1,
  changeFor({ stream, data: { word: id } }) {
    if (id === 'poison') throw new Error('It said poison.');
    return id && { group: id, apply: ([row]) => [{ id, user: [...(row?.user ?? []), stream] }] };
  },
  ...more,
});

let url, node, tips;
beforeEach(async () => {
  url = await createDatabase();
  node = await startNode(url);
  tips = new Map();
});

async function append(stream, type, data = {}) {
  const tip = tips.get(stream) ?? null;
  const [event] = chain(stream, tip, [draft({ type, data })]);
  await node.store.append([event], tip?.revision ?? null);
  tips.set(stream, event);
  return event;
}
const say = (id, word) => append(`memory-${id}`, 'memory.stored', { word });
const erase = (id) => append(`memory-${id}`, 'memory.deleted');

async function join(files, models = []) {
  const { store, database } = node;
  const leases = new Leases(database, log, 2);
  await leases.join();
  const custom = new CustomProjections(store, database, leases, log, files);
  const stop = () => custom.stop().then(() => leases.leave());
  cleanUp.add(stop);
  await custom.prepare();
  custom.start();
  const reader = new Reader(store, database, 60_000);
  const control = new ProjectionControl(store, database, models, reader, custom);
  return {
    stop,
    control,
    rows: async (name = 'words', where = '') =>
      (await control.rows(name, where, { limit: 200 })).items,
    status: async (name = 'words') => (await control.status()).find((it) => it.name === name),
  };
}
const inTable = () => sql(url, 'select * from throughline.custom_words order by id');
const sweep = () => new Sweeper(node.store, node.database).untilClean(45_000, signal);

it('holds the fold of what is not erased, however the log is paged, truncated or rebuilt', async () => {
  const grouped = {
    table: new Table('grouped', { id: 'text', word: 'text', about: 'text', nth: 'integer' }),
    version: 1,
    groupBy: 'word',
    erasure: { field: 'about', valueFor: (it) => (it.data.word ? undefined : it.stream) },
    changeFor: ({ stream, revision, data: { word, about } }) =>
      word && {
        group: word,
        apply: (rows) => [...rows, { id: `${stream} ${revision}`, word, about, nth: rows.length }],
      },
  };
  const projections = [words(), grouped];
  const { rows, control } = await join(projections.map((it) => fileOf(it)));
  const rebuilt = () => until(async () => (await control.status()).every((it) => !it.rebuild));
  const action = fc.tuple(
    fc.constantFrom('say', 'say', 'say', 'say', 'erase', 'truncate', 'read', 'rebuild'),
    ...[fc.nat(3), fc.constantFrom('x', 'y', 'z'), fc.nat(5)],
  );
  const events = [];
  const generations = [0, 0, 0, 0, 0, 0];
  const idOf = (n) => `${n}_${generations[n]}`;
  for (const [kind, n, word, other] of fc.sample(action, 150)) {
    const stream = `memory-${idOf(n)}`;
    if (kind === 'rebuild') await control.rebuild();
    if (kind === 'say')
      events.push(await append(stream, 'memory.stored', { word, about: `memory-${idOf(other)}` }));
    if (kind === 'erase' || kind === 'truncate') {
      events.push(await erase(idOf(n)));
      generations[n] += 1;
      if (kind === 'truncate') await node.store.truncate(stream, events.at(-1).revision);
    }
    for (const projection of kind === 'read' ? projections : [])
      expect(await rows(projection.table.name)).toEqual(given(projection, events).rows);
  }
  await rebuilt();
  const findings = [];
  await (
    await control.comparison(undefined, signal)
  )(async (it) => findings.push(it));
  expect(findings.filter(({ type }) => type !== 'progress')).toMatchObject([
    { projection: 'grouped', differences: 0 },
    { projection: 'words', differences: 0 },
  ]);
  expect(await rows()).not.toEqual([]);
});

it('serves a projection from a node without the folder, and empties it at an erasure once no node has it', async () => {
  const [bare, holder] = [await join(undefined), await join([fileOf(words())])];
  await say('a', 'secret');
  expect(await bare.rows()).toEqual([{ id: 'secret', user: ['memory-a'] }]);
  await bare.control.rebuild('words');
  await until(async () => (await bare.status()).rebuiltAt);

  await holder.stop();
  expect((await bare.status()).error).toMatch(/No running node has loaded words.ts/);
  await expect(bare.rows()).rejects.toMatchObject({ code: 'projection_stopped' });
  await say('b', 'kept');
  await sweep();
  expect(await inTable()).toHaveLength(1);
  await erase('a');
  await until(async () => (await inTable()).length === 0);
  expect(await sql(url, 'select from throughline.custom_words__sources')).toEqual([]);

  await join([fileOf(words())]);
  expect(await bare.rows()).toEqual([{ id: 'kept', user: ['memory-b'] }]);
});

it('erases from a projection that has stopped, and from its error', async () => {
  const { status } = await join([fileOf(words())]);
  await say('a', 'secret');
  await say('b', 'poison');
  expect(await until(async () => (await status()).error)).toMatch(/poison.*0 of memory-b/);
  expect(await inTable()).toHaveLength(1);
  await erase('a');
  await sweep();
  expect([await inTable(), (await status()).error]).toEqual([[], expect.stringMatching(/poison/)]);
  await erase('b');
  await sweep();
  expect((await status()).error).toMatch(/since been erased/);
});

it('erases a value that PostgreSQL quoted when it refused a row', async () => {
  const table = new Table('words', { id: 'text', user: 'json' }, ['((id::integer))']);
  const { status } = await join([fileOf(words({ table }))]);
  await say('a', '1');
  await say('b', 'secret');
  expect(await until(async () => (await status()).error)).toMatch(/"secret".*0 of memory-b/);
  await erase('b');
  await sweep();
  expect((await status()).error).not.toMatch(/secret/);
});

it('keeps no row of older code, and drops the table only when the file is surely gone', async () => {
  const restart = async (files) => {
    await running?.stop();
    return (running = await join(files));
  };
  let running;
  await say('a', 'hello');
  await (await restart([fileOf(words({ version: 5 }))])).rows();
  await sql(url, 'create view mine as select id from throughline.custom_words');
  const edited = words({ changeFor: () => insert({ id: 'new', user: null }) });
  expect(await (await restart([fileOf(edited, 'b')])).rows()).toEqual([{ id: 'new', user: null }]);
  await sql(url, 'drop view mine');

  await restart([{ file: 'words.ts', error: 'words.ts:1:1: Broken.' }]);
  expect(await running.control.status()).toMatchObject([
    { name: 'words', error: expect.stringMatching(/Broken/) },
  ]);
  await restart(undefined);
  expect(await inTable()).toHaveLength(1);
  await restart([]);
  expect(await running.control.status()).toEqual([]);
  await expect(inTable()).rejects.toThrow(/does not exist/);
});

it('hands the table to other code only when the node that runs it stops', async () => {
  await say('a', 'hello');
  const old = await join([fileOf(words())]);
  await old.rows();
  const edited = words({ changeFor: () => insert({ id: 'new', user: null }) });
  const newer = await join([fileOf(edited, 'b')]);
  await say('a', 'again');
  expect(await newer.rows()).toMatchObject([{ id: 'again' }, { id: 'hello' }]);
  await old.stop();
  expect(await until(() => newer.rows().catch(() => undefined))).toMatchObject([{ id: 'new' }]);
});

it('goes on when a later release takes its name, and forgets the rows of another log', async () => {
  const mine = fileOf(words({ table: new Table('sums', { id: 'text', user: 'json' }) }));
  await say('a', 'hello');
  await (await join([mine])).stop();
  await prepareReadModels(node.database, node.store, [sums()]);
  const { rows, stop } = await join([mine], [sums()]);
  expect(await rows('custom_sums')).toHaveLength(1);

  await stop();
  await forgetReadModels(node.database, node.store);
  await sweep();
  expect(await sql(url, 'select from throughline.custom_sums')).toEqual([]);
});

it('names the event that gives a row the id of a stored row in another group', async () => {
  const projection = words({
    table: new Table('words', { id: 'text', word: 'text' }),
    groupBy: 'word',
    changeFor: ({ data: { word } }) => ({ group: word, apply: () => [{ id: 'one', word }] }),
  });
  const { rows, status } = await join([fileOf(projection)]);
  await say('a', 'x');
  await rows();
  await say('b', 'y');
  expect(await until(async () => (await status()).error)).toMatch(/same id.*memory-b/);
});

it('filters and pages rows by every type of column', async () => {
  const types = { id: 'text', n: 'integer', x: 'float8', isOdd: 'boolean', said: 'json' };
  const all = [
    { id: 'a', n: 1, x: 0.5, isOdd: true, said: 'Hi, "you"\0', tags: 'on\nice (C:\\)' },
    { id: 'b,😀', n: 2, x: 1e21, isOdd: false, said: { tags: ['red'] }, tags: { a: ['b c'] } },
    { id: 'null', n: null, x: null, isOdd: null, said: 7, tags: null },
  ];
  const table = new Table('words', { ...types, tags: 'jsonb' });
  const projection = words({ table, changeFor: () => all.map(insert) });
  const { rows, control } = await join([fileOf(projection)]);
  await say('a', 'x');
  for (const [where, expected] of [
    ['', [0, 1, 2]],
    ['n>=1, x<1', [0]],
    ['n>1.5', [1]],
    ['n!=1', [1, 2]],
    ['n=null', [2]],
    ['id="null"', [2]],
    ['id="b,😀"', [1]],
    ['is_odd=false', [1]],
    ['said="Hi, \\"you\\"\\u0000"', [0]],
    ['said~red', [1]],
    ['said=7', [2]],
    ['said={"tags":["red"]}', [1]],
    ['said~["red"]', [1]],
    ['said~"\\""', [0, 1]],
    ['said~"\\u0000"', [0]],
    ['said~000', []],
    ['tags={"a":["b c"]}', [1]],
    ['tags!={"a":["b c"]}', [0, 2]],
    ['tags~"a":["b', [1]],
    ['tags~nice', []],
    ['tags~ice (C:\\)', [0]],
    ['tags~"\\""', [1]],
    ['id="=a"', []],
    ["id=' or true --", []],
  ])
    expect([where, await rows('words', where)]).toEqual([where, expected.map((n) => all[n])]);
  const invalid = ['n', 'm=1', 'n=one', 'n~1', 'isOdd=1', 'said>1', 'id=\0', 'id="\\x"'];
  for (const where of [...invalid, 'id==a', 'id<>a', "id='a'", 'id=a and n>0'])
    await expect(rows('words', where)).rejects.toMatchObject({ code: 'invalid_request' });

  const { nextCursor: cursor } = await control.rows('words', '', { limit: 2 });
  expect(await control.rows('words', '', { limit: 2, cursor })).toEqual({
    items: [all[2]],
    nextCursor: null,
  });
});
