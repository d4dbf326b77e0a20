import { Conflict } from '#libs/contracts';
import { SNAPSHOT_EVERY, collect, hashOf } from '#libs/eventing';
import { startNode } from '../support/node';
import { Relay } from '../support/ports';
import { createDatabase, sql } from '../support/postgres';
import { range, until } from '../support/until';
import { addTo, added, author, counters } from './counter';

let url, node, other;
beforeEach(async () => {
  url = await createDatabase();
  [node, other] = [await startNode(url), await startNode(url)];
});

describe('the decide loop', () => {
  it('chains each event to the one before, and names owner, actor and cause', async () => {
    await addTo(node, 'a', 1);
    await other.streams.decide(
      counters,
      'a',
      { actor: { kind: 'worker', id: 'w' }, correlationId: null },
      () => [added(2)],
    );
    const [first, second] = await collect(node.store.read('counter-a'));
    expect(first).toMatchObject({
      ...author,
      revision: 0,
      prevHash: null,
      causationId: null,
      hash: hashOf(first),
    });
    expect(second).toMatchObject({
      revision: 1,
      principalId: 'p',
      prevHash: first.hash,
      causationId: first.id,
    });
  });

  it('lets every decision of two nodes see all that came before it', async () => {
    // Eleven each, so that neither can lose often enough to give up.
    const seen = await Promise.all(
      range(22).map(
        async (n) =>
          (await [node, other][n % 2].streams.decide(counters, 'a', author, () => [added(1)]))
            .state,
      ),
    );
    expect(seen.sort((a, b) => a - b)).toEqual(range(22).map((n) => n + 1));
  });

  it('neither refuses nor does nothing on the strength of a stale cache', async () => {
    await addTo(node, 'a', 1);
    await addTo(other, 'a', 1);
    const refuseBelowTwo = (sum) => {
      if (sum < 2) throw new Conflict('too_low', 'Too low.');
      return [];
    };
    expect((await node.streams.decide(counters, 'a', author, refuseBelowTwo)).state).toBe(2);
    await addTo(other, 'a', 1);
    expect(
      (await node.streams.decide(counters, 'a', author, (sum) => (sum === 3 ? [added(10)] : [])))
        .state,
    ).toBe(13);
  });

  it('gathers its facts again after a conflict, from the newer state', async () => {
    await addTo(node, 'a', 1);
    const { state } = await node.streams.decide(counters, 'a', author, {
      gather: async (sum) => {
        if (sum === 1) await addTo(other, 'a', 1);
        return sum * 10;
      },
      decide: (_, tenfold) => [added(tenfold)],
    });
    expect(state).toBe(22);
  });

  it('gives up as unavailable when it keeps losing', async () => {
    const alwaysLate = { gather: () => addTo(other, 'a', 1), decide: () => [added(100)] };
    await expect(node.streams.decide(counters, 'a', author, alwaysLate)).rejects.toMatchObject({
      code: 'unavailable',
    });
    expect((await node.streams.load(counters, 'a')).state).toBeLessThan(100);
  });

  it('stores a decision once when the answer to its append is lost', async () => {
    const relay = await Relay.to(url);
    const remote = await startNode(relay.url);
    await addTo(remote, 'a', 1);
    const append = remote.store.append.bind(remote.store);
    jest.spyOn(remote.store, 'append').mockImplementationOnce(async (...args) => {
      await append(...args);
      relay.set('down');
      return append(...args).finally(() => relay.set('up'));
    });
    expect((await addTo(remote, 'a', 1)).state).toBe(2);
    expect(remote.store.append.mock.calls.length).toBeGreaterThan(1);
    expect((await node.streams.load(counters, 'a')).state).toBe(2);
  });

  it('refuses to fold past an event that it does not know', async () => {
    await addTo(node, 'a', 1);
    await sql(url, `update throughline.events set type = 'counter.frozen'`);
    await expect(other.streams.load(counters, 'a')).rejects.toThrow(
      /counter.frozen, which this code does not know/,
    );
  });
});

describe('in a long stream', () => {
  const LENGTH = 1110;
  beforeEach(async () => {
    for (const length of [1000, 100]) await addTo(node, 'a', ...range(length).fill(1));
    await until(
      async () =>
        (await sql(url, 'select from throughline.snapshots where revision = 1099')).length > 0,
    );
    await addTo(node, 'a', ...range(10).map(() => 1));
  });

  it('a warm command reads no event, and a cold one only those after the snapshot', async () => {
    node.reads.count = 0;
    await addTo(node, 'a', 1);
    expect(node.reads.count).toBe(0);
    expect((await addTo(other, 'a', 1)).state).toBe(LENGTH + 2);
    expect(other.reads.count).toBeLessThanOrEqual(SNAPSHOT_EVERY);
  });

  it.each([
    ['hash', `hash = 'other'`],
    ['revision', 'revision = revision + 1'],
    ['fold version', 'fold_version = 0'],
  ])('a snapshot with another %s is ignored, and replaced', async (_, change) => {
    await sql(url, `update throughline.snapshots set state = '-1', ${change}`);
    expect((await other.streams.load(counters, 'a')).state).toBe(LENGTH);
    await until(
      async () => (await sql(url, 'select state from throughline.snapshots'))[0].state === LENGTH,
    );
  });
});

describe('following a stream', () => {
  it('has no gap and no repeat, wherever in a burst of writes it begins', async () => {
    const followers = [];
    for (const n of range(60)) {
      const writing = addTo(other, 'a', 1, 1);
      const seen = [];
      followers.push({ from: n, seen });
      node.following.events('counter-a', n).subscribe(({ revision }) => seen.push(revision));
      await writing;
    }
    await until(() => followers.every(({ seen }) => seen.at(-1) === 119));
    for (const { from, seen } of followers) expect(seen).toEqual(range(120).slice(from));
  });

  it('folds a live event once, however many follow the state', async () => {
    const evolve = jest.fn(counters.evolve);
    const sums = [];
    for (const n of range(50))
      node.following
        .state({ ...counters, evolve }, 'a')
        .subscribe(({ state }) => (sums[n] = state));
    const allHave = (sum) => until(() => sums.filter((it) => it === sum).length === 50);
    // Each follower reads history for itself, so events are added until all of them are live.
    let sum = 0;
    await until(async () => {
      evolve.mockClear();
      await addTo(other, 'a', 1);
      await allHave(++sum);
      return evolve.mock.calls.length === 1;
    });
    expect(sums).toEqual(range(50).map(() => sum));
  });
});
