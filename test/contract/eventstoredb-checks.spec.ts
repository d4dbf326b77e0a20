import { BEGINNING, RevisionConflict, StoreUnavailable, collect } from '#libs/eventing';
import { StandIn } from '../support/eventstoredb-stand-in';
import { newEventStoreDbLog, openLog } from '../support/stores';
import { range, until } from '../support/until';
import { add, eventsFor, newStream, watch } from './store-contract';

const revisionsOf = async (store, stream, from) =>
  (await collect(store.read(stream, from))).map(({ revision }) => revision);

/** Adds more events than a store reads to catch up. */
const flood = (store) => add(store, newStream(), null, ...range(900).map(() => ({})));

/** Makes a stream of one event, which the store can check from then on without reading it. */
async function knownStream(store, writer = store) {
  const stream = newStream();
  await store.head();
  const [tip] = await add(writer, stream, null, {});
  await collect(store.read(stream, 1));
  return { stream, tip };
}

describe(`checks of streams, on ${process.env.EVENTSTORE_TEST_URL ? 'a real server' : 'a stand-in'}`, () => {
  let store, other;
  beforeEach(async () => {
    const settings = await newEventStoreDbLog();
    [store, other] = [await openLog(settings), await openLog(settings)];
  });

  it('sees each append that another node has acknowledged, among many checks', async () => {
    watch(store);
    await Promise.all(
      range(8).map(async () => {
        const stream = newStream();
        let tip = null;
        for (const revision of range(12)) {
          expect(await revisionsOf(store, stream, revision)).toEqual([]);
          [tip] = await add(other, stream, tip, {});
          expect(await revisionsOf(store, stream, revision)).toEqual([revision]);
        }
      }),
    );
  });

  it('sees an append that it has skipped with a long stretch of the log', async () => {
    const { stream, tip } = await knownStream(store);
    await flood(other);
    await add(other, stream, tip, {});
    await flood(other);
    expect(await revisionsOf(store, stream, 1)).toEqual([1]);
  });

  it('gives a feed no event that it held when another node truncated it', async () => {
    const { stream, tip } = await knownStream(store);
    const head = await store.head();
    await add(other, stream, tip, {}, {});
    expect(await collect(store.readAll(head))).toHaveLength(2);
    await other.truncate(stream, 2);
    expect(await collect(store.readAll(head))).toMatchObject([{ revision: 2 }]);
  });

  it('gives a slow feed the events that it no longer holds', async () => {
    const { stream, tip } = await knownStream(store);
    const head = await store.head();
    let last = tip;
    for (const _ of range(3)) {
      last = (await add(other, stream, last, ...range(200).map(() => ({})))).at(-1);
      await store.head();
    }
    const revisions = (await collect(store.readAll(head))).map(({ revision }) => revision);
    expect(revisions).toEqual(range(601).slice(1));
  });

  it.each([
    ['a small', {}],
    ['a large', { text: 'x'.repeat(1_100_000) }],
  ])('stores %s append only under its preconditions, but takes its repeat', async (_, data) => {
    const { stream, tip } = await knownStream(store);
    const events = eventsFor(newStream(), null, [data]);
    const absent = { stream: newStream(), revision: null };
    for (const broken of [
      { stream, revision: null },
      { stream, revision: 1 },
      { ...absent, revision: 0 },
    ])
      await expect(store.append(events, null, [absent, broken])).rejects.toThrow(RevisionConflict);
    expect(await collect(store.readAll(BEGINNING))).toHaveLength(1);

    const preconditions = [absent, { stream, revision: 0 }];
    await store.append(events, null, preconditions);
    await add(other, stream, tip, {});
    await store.append(events, null, preconditions);
    await expect(
      store.append(eventsFor(newStream(), null, [data]), null, preconditions),
    ).rejects.toThrow(RevisionConflict);
    expect(await collect(store.readAll(BEGINNING))).toHaveLength(3);
  });
});

describe('the calls that checks take', () => {
  let server, store, other;
  beforeEach(async () => {
    server = await StandIn.start();
    const settings = { EVENTSTORE_URL: server.url };
    [store, other] = [await openLog(settings), await openLog(settings)];
  });

  it('answers concurrent checks, the head and a feed with one call', async () => {
    const known = await Promise.all(range(20).map(() => knownStream(store)));
    const head = await store.head();
    await add(other, newStream(), null, {});
    const reads = [jest.spyOn(server, 'fromAll'), jest.spyOn(server, 'fromStream')];
    const [newHead, [event], ...news] = await Promise.all([
      store.head(),
      collect(store.readAll(head)),
      ...known.map(({ stream }) => collect(store.read(stream, 1))),
    ]);
    expect([newHead, news.flat()]).toEqual([event.position, []]);
    expect(reads.map(({ mock }) => mock.calls.length)).toEqual([1, 0]);
  });

  it('lets no check join a call that was already in flight', async () => {
    const { stream, tip } = await knownStream(store, other);
    const release = await server.holdAnswerTo(() => void store.head());
    await add(other, stream, tip, {});
    const check = revisionsOf(store, stream, 1);
    release();
    expect(await check).toEqual([1]);
  });

  it('does not trust an answer about a stream that has moved while it was under way', async () => {
    const stream = newStream();
    await store.head();
    let early;
    const release = await server.holdAnswerTo(() => (early = revisionsOf(store, stream, 0)));
    await add(other, stream, null, {});
    await store.head();
    release();
    await early;
    expect(await revisionsOf(store, stream, 0)).toEqual([0]);
  });

  it('reads only a part of a long stretch that it has missed', async () => {
    const { stream } = await knownStream(store);
    await Promise.all(range(3).map(() => flood(other)));
    const before = server.eventsSent;
    expect(await revisionsOf(store, stream, 1)).toEqual([]);
    expect(server.eventsSent - before).toBeLessThan(600);
  });

  it('fails a check whose call fails, and misses nothing afterwards', async () => {
    const { stream, tip } = await knownStream(store);
    await add(other, stream, tip, {});
    server.failures = 1;
    await expect(revisionsOf(store, stream, 1)).rejects.toThrow(StoreUnavailable);
    expect(await revisionsOf(store, stream, 1)).toEqual([1]);
  });

  it('leaves its subscription while the log is busy, and returns to it afterwards', async () => {
    const feed = watch(store);
    const [first] = await until(() => server.subscriptions.size > 0 && [...server.subscriptions]);
    await flood(other);
    await until(() => server.subscriptions.size > 0 && !server.subscriptions.has(first));
    await add(other, newStream(), null, {});
    await feed.reaches(901);
    expect(feed.seen).toEqual(await collect(other.readAll(BEGINNING)));
  });
});
