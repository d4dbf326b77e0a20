import {
  ProjectionControl,
  Projector,
  Reader,
  Rebuilder,
  Table,
  collect,
  prepareReadModels,
  readModelOf,
  unusableModels,
} from '#libs/eventing';
import { cleanUp } from '../support/cleanup';
import { log, startNode } from '../support/node';
import { createDatabase, sql } from '../support/postgres';
import { range, until } from '../support/until';
import { addTo, sums } from './counter';

const tenfold = (more = {}) => sums('sums', { weigh: (n) => n * 10, ...more });

let url, node;
beforeEach(async () => {
  url = await createDatabase();
  node = await startNode(url);
});

function start(Runner, model) {
  const running = new AbortController();
  const done = new Runner(node.store, node.database, [model], log).run(running.signal);
  const stop = () => (running.abort(), done);
  cleanUp.add(stop);
  return stop;
}

const control = (model = sums()) =>
  new ProjectionControl(node.store, node.database, [model], new Reader(node.store, node.database));
const status = async () => (await control().status())[0];
const swapped = () => until(async () => !(await status()).rebuild);
const total = async (reader = new Reader(node.store, node.database, 60_000)) =>
  (await reader.query([{ name: 'sums' }], 'select sum(sum)::int from throughline.sums'))[0].sum;

it('goes on where it was interrupted, and leaves the live table whole until then', async () => {
  start(Projector, sums());
  for (const n of range(5)) await addTo(node, `c${n}`, ...Array(500).fill(1));
  await total();
  await control().rebuild();
  const failing = Object.assign(Object.create(node.store), {
    async *readAll(after) {
      yield* node.store.readAll(after, 1000);
      throw new Error('The node died.');
    },
  });
  await expect(
    new Rebuilder(failing, node.database, [tenfold()], log).run(new AbortController().signal),
  ).rejects.toThrow(/died/);
  expect((await status()).rebuild).toMatchObject({ events: 1000, share: expect.closeTo(0.4, 2) });
  expect(await total()).toBe(2500);

  // Each event is taken once: the first thousand tenfold, and the rest plainly.
  await control().rebuild();
  start(Rebuilder, sums());
  await swapped();
  expect(await total()).toBe(1000 * 10 + 1500);
});

it('serves an older version until the newer is built, and loses no write between them', async () => {
  await addTo(node, 'a', 1);
  const stop = start(Projector, sums());
  await total();
  await stop();

  const newer = tenfold({ version: 2 });
  await prepareReadModels(node.database, node.store, [newer]);
  start(Projector, newer);
  await addTo(node, 'a', 1);
  expect([await total(), (await status()).version]).toEqual([11, 1]);

  start(Rebuilder, newer);
  let added = 2;
  do {
    await addTo(node, 'a', 1);
    added += 1;
    expect([added * 10 - 9, added * 10]).toContain(await total());
  } while ((await status()).rebuild);
  await addTo(node, 'a', 1);
  expect([await total(), (await status()).version]).toEqual([(added + 1) * 10, 2]);
});

it('refuses queries, and takes no stale table, while a version with other columns is built', async () => {
  await addTo(node, 'a', 1);
  const stop = start(Projector, sums());
  await total();
  const wider = readModelOf({
    table: new Table('sums', { id: 'text', sum: 'integer', more: 'text' }),
    version: 2,
    changeFor: ({ stream: id }) => ({ group: id, apply: () => [{ id, sum: 7, more: '' }] }),
  });
  await prepareReadModels(node.database, node.store, [wider]);
  const reader = new Reader(
    node.store,
    node.database,
    50,
    await unusableModels(node.database, [wider]),
  );
  await expect(total(reader)).rejects.toThrow(/being rebuilt/);
  expect(await total()).toBe(1);

  await stop();
  start(Rebuilder, wider);
  await swapped();
  expect(await total(reader)).toBe(7);
});

it('keeps the live table when a rebuild fails, and names the event, also one that only the database refuses', async () => {
  start(Projector, sums());
  await addTo(node, 'a', 1, 2, 300_000_000, 4);
  await total();
  const [, , { position }] = await collect(node.store.read('counter-a'));
  await control().rebuild();
  start(Rebuilder, tenfold());
  expect(await until(async () => (await status()).rebuild.error)).toMatch(
    new RegExp(`^counter.added at position ${position}: .*out of range`),
  );
  expect(await total()).toBe(300_000_007);
  expect(await sql(url, "select from pg_tables where tablename like 'sums_%'")).toEqual([]);
});
