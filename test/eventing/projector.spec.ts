import { collect } from '#libs/event-store';
import { Projector, Reader, prepareReadModels } from '#libs/eventing';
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
