import { EventStoreDBClient, binaryEvent, jsonEvent } from '@eventstore/db-client';
import { BEGINNING, LiveFeed, RevisionConflict, StoreUnavailable, collect } from '#libs/eventing';
import { cleanUp } from '../support/cleanup';
import { StandIn } from '../support/eventstoredb-stand-in';
import { log as silentLog } from '../support/node';
import { Relay, freePort } from '../support/ports';
import { newEventStoreDbLog, openLog } from '../support/stores';
import { range, until } from '../support/until';
import { add, eventsFor, newStream, storeContract, watch } from './store-contract';

async function newLog() {
  const settings = await newEventStoreDbLog();
  return {
    settings,
    open: () => openLog(settings),
    async openBehindRelay() {
      const relay = await Relay.to(settings.EVENTSTORE_URL);
      return { relay, store: await openLog({ ...settings, EVENTSTORE_URL: relay.url }) };
    },
  };
}

const hashes = (events) => events.map(({ hash }) => hash);

describe(`the EventStoreDB store, on ${process.env.EVENTSTORE_TEST_URL ? 'a real server' : 'a stand-in'}`, () => {
  storeContract(newLog);

  describe('beside other users of the server', () => {
    let log, store, stream, prefix, client;
    beforeEach(async () => {
      log = await newLog();
      [store, stream, prefix] = [
        await log.open(),
        newStream(),
        log.settings.THROUGHLINE_STREAM_PREFIX,
      ];
      client = EventStoreDBClient.connectionString(log.settings.EVENTSTORE_URL);
      cleanUp.add(async () => {
        const channel = await client.getChannel();
        await client.dispose();
        channel.close();
      });
    });

    const write = (name, ...events) => client.appendToStream(name, events);
    async function read(name) {
      const events = [];
      for await (const { event } of client.readStream(name)) events.push(event);
      return events;
    }

    it('stores plain JSON under its own type, in the stream of its name', async () => {
      const [event] = await add(store, stream, null, { text: 'hello' });
      expect(await read(prefix + stream)).toMatchObject([
        {
          type: 'test.happened',
          isJson: true,
          data: { text: 'hello' },
          metadata: { id: event.id, revision: 0, hash: event.hash },
        },
      ]);
    });

    it("passes over system events and others' streams, also at the end of the log", async () => {
      const feed = watch(store);
      const [first] = await add(store, stream, null, {});
      const [{ metadata }] = await read(prefix + stream);
      const noise = async () => {
        await write(
          `${prefix}orders-1`,
          ...range(300).map(() => jsonEvent({ type: 'session.opened', data: {} })),
        );
        await write(`${prefix}archive`, jsonEvent({ type: 'test.happened', data: {}, metadata }));
        await write(
          `${prefix}links`,
          binaryEvent({ type: '$>', data: Buffer.from(`0@${prefix}${stream}`) }),
        );
        await write(`$$${prefix}orders-1`, jsonEvent({ type: '$metadata', data: {} }));
        await add(
          await openLog({ ...log.settings, THROUGHLINE_STREAM_PREFIX: `${prefix}other.` }),
          newStream(),
          null,
          {},
        );
      };
      await noise();
      await feed.reaches(1);
      expect([await store.head(), await (await log.open()).head()]).toEqual([
        feed.seen[0].position,
        feed.seen[0].position,
      ]);

      const [second] = await add(store, stream, first, {});
      await noise();
      await feed.reaches(2);
      expect(hashes(feed.seen)).toEqual(hashes([first, second]));
      expect(await collect(store.readAll(BEGINNING))).toEqual(feed.seen);
      expect(await store.head()).toBe(feed.seen[1].position);
    });

    it("refuses to take another application's stream for its own", async () => {
      await write(prefix + stream, jsonEvent({ type: 'theirs', data: {} }));
      await expect(collect(store.read(stream))).rejects.toThrow(/another application/);
      await expect(add(store, stream, { revision: 0, hash: '' }, {})).rejects.toThrow(
        /another application/,
      );
    });

    it('sets nothing aside for a large append that is stale or repeated, and drops chunks with their events', async () => {
      const large = { text: 'secret'.repeat(200_000) };
      const events = await add(store, stream, null, {}, large);
      await store.append(events, null);
      await expect(add(store, stream, events[0], large)).rejects.toThrow(RevisionConflict);
      expect(await read(`${prefix}aside-${stream}`)).toHaveLength(2);

      await add(store, stream, events[1], {});
      await store.truncate(stream, 2);
      expect(await read(`${prefix}aside-${stream}`)).toMatchObject([
        { type: 'throughline.chunks_dropped' },
      ]);
    });

    it('fails, and does not hang or skip, on a position that it never gave', async () => {
      await add(store, stream, null, {}, {});
      const [{ position }] = await collect(store.read(stream));
      const invented = String(BigInt(position.slice(20)) + 1n)
        .padStart(20, '0')
        .repeat(2);
      await expect(collect(store.readAll(invented))).rejects.toThrow(StoreUnavailable);
    });

    it('takes a kurrentdb:// URL', async () => {
      const EVENTSTORE_URL = log.settings.EVENTSTORE_URL.replace(/^esdb/, 'kurrentdb');
      expect((await openLog({ ...log.settings, EVENTSTORE_URL })).id).toBe(store.id);
    });
  });

  it.each(['down', 'frozen'])(
    'has a live feed that loses and repeats nothing while its link is %s',
    async (state) => {
      const log = await newLog();
      const [store, { store: remote, relay }] = [await log.open(), await log.openBehindRelay()];
      const feed = new LiveFeed(remote, silentLog);
      const [stream, seen] = [newStream(), []];
      feed.ofStream(stream).subscribe((event) => seen.push(event));
      await feed.start();
      cleanUp.add(() => feed.stop());

      const before = await add(store, stream, null, ...range(300).map(() => ({})));
      await until(() => seen.length > 0);
      relay.set(state);
      const during = await add(store, stream, before.at(-1), {});
      await expect(remote.head()).rejects.toThrow(StoreUnavailable);
      // The connections that froze stay frozen: only new ones get through.
      relay.set('up', { cut: false });
      const after = await add(store, stream, during[0], {});
      await until(() => seen.at(-1).hash === after[0].hash);
      expect(hashes(seen)).toEqual(hashes([...before, ...during, ...after]));
    },
  );

  it("lets one client's broken connection fail nobody else's appends", async () => {
    const log = await newLog();
    const [store, { store: remote, relay }] = [await log.open(), await log.openBehindRelay()];
    relay.set('deaf');
    const doomed = add(remote, newStream(), null, {}).catch((error) => error);
    const others = Promise.all(range(50).map(() => add(store, newStream(), null, {})));
    relay.set('down');
    expect(await doomed).toBeInstanceOf(StoreUnavailable);
    expect(await others).toHaveLength(50);
  });
});

describe('the EventStoreDB store, on a stand-in that misbehaves on request', () => {
  it('reads and writes on the leader, even if its URL names a follower that lags', async () => {
    const [leader, follower] = [await StandIn.start(), await StandIn.start()];
    follower.leader = leader;
    const stream = newStream();
    const events = await add(await openLog({ EVENTSTORE_URL: leader.url }), stream, null, {});
    const store = await openLog({ EVENTSTORE_URL: follower.url });
    await add(store, stream, events[0], {});
    expect(await collect(store.read(stream))).toHaveLength(2);
    expect(follower.log).toEqual([]);
  });

  it('subscribes again when its subscription ends without a word', async () => {
    const server = await StandIn.start();
    watch(await openLog({ EVENTSTORE_URL: server.url }));
    const [first] = await until(() => server.subscriptions.size > 0 && [...server.subscriptions]);
    first.end();
    await until(() => server.subscriptions.size > 0 && !server.subscriptions.has(first));
    expect(server.subscriptions.size).toBe(1);
  });

  it("reads others' events at the end of the log once, and not again for each feed", async () => {
    const server = await StandIn.start();
    const store = await openLog({ EVENTSTORE_URL: server.url });
    await add(store, newStream(), null, {});
    await add(
      await openLog({ EVENTSTORE_URL: server.url, THROUGHLINE_STREAM_PREFIX: 'other.' }),
      newStream(),
      null,
      ...range(50).map(() => ({})),
    );
    const head = await store.head();
    const fromAll = jest.spyOn(server, 'fromAll');
    expect(await collect(store.readAll(head))).toEqual([]);
    expect(fromAll.mock.results.map(({ value }) => value.length)).toEqual([1]);
  });

  it('takes an unknown error for an unknown outcome, which a retry settles', async () => {
    const server = await StandIn.start();
    const store = await openLog({ EVENTSTORE_URL: server.url });
    const events = eventsFor(newStream(), null, [{}]);
    server.failures = 1;
    await expect(store.append(events, null)).rejects.toThrow(StoreUnavailable);
    await store.append(events, null);
    expect(hashes(await collect(store.readAll(BEGINNING)))).toEqual(hashes(events));
  });

  it('tells an append that timed out from one that is refused, and lets neither fail its neighbours', async () => {
    const server = await StandIn.start();
    const store = await openLog({ EVENTSTORE_URL: server.url });
    server.objections = ['Timeout', 'AccessDenied', 'Unknown'];
    const [late, denied, unknown, good] = await Promise.all(
      range(4).map(() => add(store, newStream(), null, {}).catch((error) => error)),
    );
    expect(hashes(await collect(store.readAll(BEGINNING)))).toEqual(hashes([...good, ...late]));
    expect(denied.message).toMatch(/did not append to .*AccessDenied/);
    expect([denied, unknown].map((it) => it instanceof StoreUnavailable)).toEqual([false, true]);
  });

  it('takes a cluster that cannot be found for unavailable', async () => {
    const hosts = `127.0.0.1:${await freePort()},127.0.0.1:${await freePort()}`;
    await expect(openLog({ EVENTSTORE_URL: `esdb://${hosts}?tls=false` })).rejects.toThrow(
      StoreUnavailable,
    );
  });
});
