import { Conflict } from '#libs/contracts';
import { MAX_APPEND_EVENTS, StoreUnavailable, collect } from '#libs/eventing';
import { startNode } from '../support/node';
import { createDatabase, sql } from '../support/postgres';
import { range, until } from '../support/until';
import { addTo, added, author, counters } from './counter';

let url, node, other, a, b;
beforeAll(async () => {
  url = await createDatabase();
  [node, other] = [await startNode(url), await startNode(url)];
});
let tests = 0;
beforeEach(async () => {
  [a, b] = [`a${++tests}`, `b${tests}`];
  await Promise.all([addTo(node, a, 1), addTo(node, b, 10)]);
});
afterEach(() => jest.restoreAllMocks());

const sumOf = async (id, from = other.streams) => (await from.load(counters, id)).state;
const decideOnB = (decide) =>
  node.streams.decide(counters, a, author, {
    gather: (_, { others }) => sumOf(b, others),
    decide: (_, sum) => decide(sum),
  });

describe('a decision on the cached state of another stream', () => {
  it('takes one round trip while that state is current', async () => {
    const query = jest.spyOn(node.database, 'query');
    const read = jest.spyOn(node.store, 'read');
    expect((await decideOnB((sum) => [added(sum)])).state).toBe(11);
    expect(read).not.toHaveBeenCalled();
    expect(query.mock.calls.filter(([text]) => text.includes('append_events'))).toHaveLength(1);
  });

  it('is made again if that state was stale, whether it appends, refuses or does nothing', async () => {
    const refuse = () => {
      throw new Conflict('too_low', 'Too low.');
    };
    let expected = 10;
    for (const ifStale of [() => [added(-1000)], refuse, () => []]) {
      await addTo(other, b, 10);
      expected += 10;
      await decideOnB((sum) => (sum === expected ? [added(sum)] : ifStale()));
    }
    expect(await sumOf(a)).toBe(1 + 20 + 30 + 40);
  });

  it('is made again even if a state that it has just read moves before the append', async () => {
    await addTo(other, b, 10);
    const { state } = await node.streams.decide(counters, a, author, {
      gather: async (_, { others }) => {
        const sum = await sumOf(b, others);
        if (sum === 20) await addTo(other, b, 10);
        return sum;
      },
      decide: (_, sum) => [added(sum)],
    });
    expect(state).toBe(31);
  });

  it('is not made again if an unanswered attempt could still be stored', async () => {
    jest.spyOn(node.store, 'append').mockImplementationOnce(async () => {
      await addTo(other, b, 10);
      throw new StoreUnavailable('The store did not answer.');
    });
    await expect(decideOnB((sum) => [added(sum)])).rejects.toThrow(StoreUnavailable);
    expect(await sumOf(a)).toBe(1);
  });
});

describe('loading streams together', () => {
  const both = () =>
    node.streams.loadTogether(async (from) => [await sumOf(a, from), await sumOf(b, from)]);

  it('checks one after the other in the same round trip', async () => {
    const query = jest.spyOn(node.database, 'query');
    expect(await both()).toEqual([1, 10]);
    const checks = query.mock.calls.filter(([, values]) => values?.[0]?.length > 0);
    expect(checks.map(([, [streams]]) => streams)).toEqual([[`counter-${a}`, `counter-${b}`]]);
  });

  it('sees what another node has acknowledged', async () => {
    await addTo(other, b, 10);
    expect(await both()).toEqual([1, 20]);
  });
});

describe('a sequel', () => {
  const worker = { actor: { kind: 'worker', id: 'w' }, correlationId: null };
  const withSequel = (decision, first = [added(1)]) =>
    node.streams.decide(
      counters,
      a,
      author,
      () => first,
      (sum) => (sum < 4 ? { author: worker, decision } : undefined),
    );

  it('shares the append, sees the events before it, and keeps its own author', async () => {
    const { state, events, stored } = await withSequel((_, { unstored }) => [
      added(unstored.length),
    ]);
    expect({ state, events }).toEqual({ state: 5, events: [added(1)] });
    expect(stored.map(({ actor, causationId }) => [actor.id, causationId])).toEqual([
      ['k', expect.any(String)],
      ['w', stored[0].id],
      ['w', stored[1].id],
    ]);
    const transactions = 'select distinct xmin::text from throughline.events where stream = $1';
    expect(await sql(url, `${transactions} and revision > 0`, [`counter-${a}`])).toHaveLength(1);
  });

  it.each([
    ['fails', { gather: () => Promise.reject(new Error('It broke.')), decide: () => [added(9)] }],
    ['would make the append too large', () => range(MAX_APPEND_EVENTS).map(() => added(9))],
  ])('is left out if it %s', async (_, decision) => {
    await withSequel(decision);
    expect(await sumOf(a)).toBe(2);
  });

  it('does not follow a decision that changes nothing', async () => {
    await withSequel(() => [added(9)], []);
    expect(await collect(node.store.read(`counter-${a}`))).toHaveLength(1);
  });
});

it("keeps a cached state current with the feed, so that others' writes cause no conflict", async () => {
  const following = node.feed.all.subscribe(node.folds.noteEvent);
  await addTo(other, a, 1);
  await until(() => node.folds.cached(`counter-${a}`).state === 2);
  following.unsubscribe();
  const append = jest.spyOn(node.store, 'append');
  expect((await addTo(node, a, 1)).state).toBe(3);
  expect(append).toHaveBeenCalledTimes(1);
});
