import { BEGINNING, PostgresStore, collect } from '#libs/eventing';
import { connect } from '../support/node';
import { Relay } from '../support/ports';
import { createDatabase, sql } from '../support/postgres';
import { range } from '../support/until';
import { add, eventsFor, newStream, storeContract } from './store-contract';

const open = (url) => PostgresStore.open(connect(url));

describe('the PostgreSQL store', () => {
  storeContract(async () => {
    const url = await createDatabase();
    return {
      open: () => open(url),
      async openBehindRelay() {
        const relay = await Relay.to(url);
        return { relay, store: await open(relay.url) };
      },
    };
  });

  it('lets no append share the failure of one that the store cannot take', async () => {
    const store = await open(await createDatabase());
    const bad = { ...eventsFor(newStream(), null, [{}])[0], id: 'not a uuid' };
    const outcomes = await Promise.allSettled(
      range(9).map((n) =>
        n === 4 ? store.append([bad], null) : add(store, newStream(), null, {}),
      ),
    );
    expect(outcomes.map(({ status }) => status === 'rejected')).toEqual(
      range(9).map((n) => n === 4),
    );
    expect(await collect(store.readAll(BEGINNING))).toHaveLength(8);
  });

  it('gives the same bytes whether it hands an event over, or reads it in a group or alone', async () => {
    const url = await createDatabase();
    const [store, stream] = [await open(url), newStream()];
    const feeds = [store, await open(url)].map((it) =>
      it.subscribe(BEGINNING, AbortSignal.timeout(60_000))[Symbol.asyncIterator](),
    );
    const nextPages = () => Promise.all(feeds.map(async (feed) => (await feed.next()).value));
    // A feed reads its first page alone, and its second in a group. Only then is it handed events.
    await add(store, newStream(), null, {});
    await nextPages();
    await add(store, newStream(), null, {});
    const [[{ position }]] = await nextPages();
    await add(store, stream, null, { z: 'nul \0, lone \ud800', a: [1e21, -0.5], gone: undefined });
    const ways = [
      ...(await nextPages()),
      await collect(store.read(stream)),
      await collect(store.readAll(position)),
    ];
    await Promise.all(feeds.map((feed) => feed.return()));
    expect(ways.map((it) => JSON.stringify(it))).toEqual(
      range(4).map(() => JSON.stringify(ways[2])),
    );
    expect(ways[2]).toHaveLength(1);
  });

  it('lets a precondition see an earlier append that waits at the same time, and no later one', async () => {
    const store = await open(await createDatabase());
    const [grant] = await add(store, newStream(), null, {});
    const granted = () =>
      store.append(eventsFor(newStream(), null, [{}]), null, [
        { stream: grant.stream, revision: 0 },
      ]);
    const outcomes = await Promise.allSettled([
      granted(),
      add(store, grant.stream, grant, {}),
      granted(),
      add(store, newStream(), null, {}),
    ]);
    expect(outcomes.map(({ status }) => status === 'rejected')).toEqual([
      false,
      false,
      true,
      false,
    ]);
    const log = await collect(store.readAll(BEGINNING));
    expect(log.map(({ stream }) => stream === grant.stream)).toEqual([true, false, true, false]);
  });

  it('commits appends that wait at the same time in one transaction', async () => {
    const url = await createDatabase();
    const store = await open(url);
    await Promise.all(range(50).map(() => add(store, newStream(), null, {})));
    expect(await collect(store.readAll(BEGINNING))).toHaveLength(50);
    expect(await sql(url, 'select distinct xmin::text from throughline.events')).toHaveLength(1);
  });
});
