import { Projector, Reader, collect, prepareReadModels } from '#libs/eventing';
import { untilAborted } from '#libs/platform/concurrency';
import { cleanUp } from '../support/cleanup';
import { log, startNode } from '../support/node';
import { createDatabase, sql } from '../support/postgres';
import { range } from '../support/until';
import { addTo, sums } from './counter';

let url, node;
beforeEach(async () => {
  url = await createDatabase();
  node = await startNode(url);
});

function project({ store, database }, ...models) {
  const running = new AbortController();
  const done = new Projector(store, database, models, log).run(running.signal);
  const stop = () => (running.abort(), done);
  cleanUp.add(stop);
  return stop;
}

function rowsOf(name, reader = new Reader(node.store, node.database, 60_000)) {
  return reader.query([{ name }], `select id, sum from throughline.${name} order by id`);
}

it('shows a query every write that was acknowledged before it, from any node', async () => {
  project(await startNode(url), sums());
  const reader = new Reader(node.store, node.database, 60_000);
  await Promise.all(
    range(8).map(async (writer) => {
      for (const n of range(15)) {
        await addTo(node, `c${writer}`, 1);
        expect(await rowsOf('sums', reader)).toContainEqual({
          id: `counter-c${writer}`,
          sum: n + 1,
        });
      }
    }),
  );
});

it('tells the projector when a query waits for it, and only then', async () => {
  await prepareReadModels(node.database, node.store, [sums()]);
  const notify = jest.spyOn(node.database.notifications, 'notify');
  await rowsOf('sums');
  expect(notify).not.toHaveBeenCalled();

  await addTo(node, 'a', 1);
  const rows = rowsOf('sums');
  const other = await startNode(url);
  await new Promise((resolve) =>
    other.database.notifications.listen('throughline_readers', resolve),
  );
  project(other, sums());
  expect(await rows).toEqual([{ id: 'counter-a', sum: 1 }]);
});

it('refuses a query rather than answer it stale', async () => {
  const stop = project(node, sums());
  await addTo(node, 'a', 1);
  await rowsOf('sums');
  await stop();
  await addTo(node, 'a', 1);
  await expect(rowsOf('sums', new Reader(node.store, node.database, 50))).rejects.toMatchObject({
    code: 'unavailable',
  });
});

it('refuses a query on read models that follow another log', async () => {
  project(node, sums());
  await addTo(node, 'a', 1);
  await rowsOf('sums');
  const { store } = await startNode(await createDatabase());
  await expect(rowsOf('sums', new Reader(store, node.database))).rejects.toThrow(/another log/);
});

it('applies each event once when two projectors run at the same time', async () => {
  project(node, sums());
  project(await startNode(url), sums());
  for (const n of range(100)) await addTo(node, 'a', n);
  expect(await rowsOf('sums')).toEqual([{ id: 'counter-a', sum: 4950 }]);
});

it('deletes the rows that a fold leaves out', async () => {
  project(node, sums());
  await Promise.all([addTo(node, 'a', 1), addTo(node, 'b', 2)]);
  expect(await rowsOf('sums')).toHaveLength(2);
  await addTo(node, 'a', -1);
  expect(await rowsOf('sums')).toEqual([{ id: 'counter-b', sum: 2 }]);
});

it('goes on from its checkpoint, and starts over for a dropped table', async () => {
  const tenfold = { weigh: (n) => n * 10 };
  const sumUnder = async (model) => {
    await addTo(node, 'a', 1);
    const stop = project(node, model);
    const [{ sum }] = await rowsOf('sums');
    await stop();
    return sum;
  };
  expect(await sumUnder(sums())).toBe(1);
  expect(await sumUnder(sums('sums', tenfold))).toBe(11);
  await sql(url, 'drop table throughline.sums');
  expect(await sumUnder(sums('sums', { version: 2 }))).toBe(3);
  await expect(prepareReadModels(node.database, node.store, [sums()])).rejects.toThrow(
    /newer than this code/,
  );
  const prepareFor = (store) =>
    prepareReadModels(node.database, store, [sums('sums', { version: 2 })]);
  await expect(prepareFor((await startNode(await createDatabase())).store)).rejects.toThrow(
    /another log/,
  );
  await sql(url, 'delete from throughline.events where revision > 1');
  await expect(prepareFor(node.store)).rejects.toThrow(/ahead of the log/);
});

it('stops only the projection that cannot take an event, and names that event', async () => {
  const weigh = (n) => {
    if (n === 13) throw new Error('unlucky');
    return n;
  };
  project(node, sums('fragile', { weigh }), sums());
  await addTo(node, 'a', 1, 13, 1);
  const [, { position }] = await collect(node.store.read('counter-a'));
  expect(await rowsOf('sums')).toEqual([{ id: 'counter-a', sum: 15 }]);
  await expect(rowsOf('fragile')).rejects.toThrow(`counter.added at position ${position}: unlucky`);
});

/** Every write to the table waits until the function that this answers is called. */
async function block(name) {
  const [locked, released] = [new AbortController(), new AbortController()];
  const holding = node.database.withConnection(async (connection) => {
    await connection.query(`begin; lock table throughline.${name} in exclusive mode`);
    locked.abort();
    await untilAborted(released.signal);
    await connection.query('commit');
  });
  const release = () => (released.abort(), holding);
  cleanUp.add(release);
  await untilAborted(locked.signal);
  return release;
}

it.each([
  ['heavy', { workOf: () => 1_000_000 }],
  ['slow', {}],
])('lets a %s projection fall behind alone, and takes it back', async (name, options) => {
  const models = [sums(name, options), sums()];
  await prepareReadModels(node.database, node.store, models);
  project(node, ...models);
  const release = await block(name);
  for (const sum of [1, 2, 3]) {
    await addTo(node, 'a', 1);
    expect(await rowsOf('sums')).toEqual([{ id: 'counter-a', sum }]);
  }
  const reader = new Reader(node.store, node.database, 50);
  await expect(rowsOf(name, reader)).rejects.toThrow(/is behind the log/);
  expect(await reader.currentAmong(models)).toEqual([models[1]]);
  await release();
  for (const sum of [4, 5]) {
    await addTo(node, 'a', 1);
    expect(await rowsOf(name)).toEqual([{ id: 'counter-a', sum }]);
  }
});

it('keeps the others current while a new projection reads the whole log', async () => {
  const stop = project(node, sums());
  for (const _ of range(3)) await addTo(node, 'a', ...range(500).map(() => 1));
  await rowsOf('sums');
  await stop();
  const models = [sums('added'), sums()];
  await prepareReadModels(node.database, node.store, models);
  const release = await block('added');
  project(node, ...models);
  await addTo(node, 'a', 1);
  expect(await rowsOf('sums')).toEqual([{ id: 'counter-a', sum: 1501 }]);
  await release();
  expect(await rowsOf('added')).toEqual([{ id: 'counter-a', sum: 1501 }]);
});
