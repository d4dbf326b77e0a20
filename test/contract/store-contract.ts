import { randomUUID } from 'node:crypto';
import {
  AppendTooLarge,
  BEGINNING,
  MAX_APPEND_BYTES,
  MAX_APPEND_EVENTS,
  RevisionConflict,
  StoreUnavailable,
  chain,
  collect,
  hashOf,
} from '#libs/eventing';
import { cleanUp } from '../support/cleanup';
import { draft } from '../support/given';
import { range, until } from '../support/until';

export const newStream = () => `test-${randomUUID()}`;

export function eventsFor(stream, tip, datas) {
  return chain(
    stream,
    tip,
    datas.map((data) => draft({ type: 'test.happened', data })),
  );
}

/** Appends after the tip, and returns the events. */
export async function add(store, stream, tip, ...datas) {
  const events = eventsFor(stream, tip, datas);
  await store.append(events, tip?.revision ?? null);
  return events;
}

/** Collects a subscription's events until the test ends. */
export function watch(store, after = BEGINNING) {
  const seen = [];
  const stop = new AbortController();
  const done = (async () => {
    for await (const page of store.subscribe(after, stop.signal)) seen.push(...page);
  })();
  cleanUp.add(() => (stop.abort(), done));
  return {
    seen,
    reaches: (count) => until(() => seen.length >= count),
    stop: () => (stop.abort(), done),
  };
}

const unplaced = (envelopes) => envelopes.map(({ position: _, ...event }) => event);
const ids = (events) => events.map(({ id }) => id);

/**
 * What every store must do. `newLog` makes an empty log, with `open()` for a client of it, as one
 * node would have, and `openBehindRelay()` for one whose connection can be disturbed.
 */
export function storeContract(newLog) {
  let log, store, stream;
  beforeEach(async () => {
    log = await newLog();
    store = await log.open();
    stream = newStream();
  });

  describe('appending with preconditions', () => {
    let other, grant, events;
    const endsAt = (revision) => [{ stream: grant.stream, revision }];
    beforeEach(async () => {
      other = await log.open();
      [grant] = await add(other, newStream(), null, {});
      events = eventsFor(stream, null, [{}]);
    });

    it('stores nothing unless each other stream ends at its revision', async () => {
      const unknown = { stream: newStream(), revision: null };
      for (const broken of [endsAt(null), endsAt(1), [...endsAt(0), { ...unknown, revision: 0 }]])
        await expect(store.append(events, null, broken)).rejects.toThrow(RevisionConflict);
      expect(await collect(store.read(stream))).toEqual([]);
      await store.append(events, null, [...endsAt(0), unknown]);
      expect(unplaced(await collect(store.read(stream)))).toEqual(events);
    });

    it('sees what another node has acknowledged, but still accepts a repeat', async () => {
      await store.append(events, null, endsAt(0));
      await add(other, grant.stream, grant, {});
      const next = eventsFor(stream, events[0], [{}]);
      await expect(store.append(next, 0, endsAt(0))).rejects.toThrow(RevisionConflict);
      await store.append(events, null, endsAt(0));
      expect(unplaced(await collect(store.read(stream)))).toEqual(events);
    });
  });

  describe('appending', () => {
    it('returns envelopes exactly as they were given', async () => {
      const data = {
        text: 'nul \0 lone \ud800 \udfff emoji 🎉 \r\n\u2028 "\\',
        n: [1e21, 0.1, -5],
        ['__proto__']: {},
      };
      const full = {
        principalId: 'p',
        actor: { kind: 'key', id: 'k' },
        correlationId: '"{a},\\\n',
        causationId: 'NULL',
        schemaVersion: 3,
      };
      const events = chain(stream, null, [
        { ...draft({ type: 'test.full', data }), ...full },
        { ...draft({ type: 'test.bare', data: {} }), principalId: null },
      ]);
      await store.append(events, null);

      for (const stored of [
        await collect(store.read(stream)),
        await collect(store.readAll(BEGINNING)),
      ]) {
        expect(JSON.stringify(stored[0].data)).toBe(JSON.stringify(data));
        expect(unplaced(stored)).toEqual(events);
        expect(stored.map(hashOf)).toEqual(events.map(({ hash }) => hash));
      }
    });

    it('refuses an append to a stream that has moved on, has not come so far, or exists', async () => {
      const [first, second] = await add(store, stream, null, {}, {});
      await expect(add(store, stream, first, {})).rejects.toThrow(RevisionConflict);
      await expect(add(store, stream, { revision: 5, hash: second.hash }, {})).rejects.toThrow(
        RevisionConflict,
      );
      await expect(add(store, stream, null, {})).rejects.toThrow(RevisionConflict);
      await expect(add(store, newStream(), first, {})).rejects.toThrow(RevisionConflict);
      expect(await collect(store.readAll(BEGINNING))).toHaveLength(2);
    });

    it('lets exactly one of many rivals win a revision', async () => {
      const clients = [store, await log.open()];
      const outcomes = await Promise.allSettled(
        range(20).map((n) => add(clients[n % 2], stream, null, { n }, { n })),
      );
      const winners = outcomes.filter(({ status }) => status === 'fulfilled');
      expect(winners).toHaveLength(1);
      expect(outcomes.filter(({ reason }) => reason instanceof RevisionConflict)).toHaveLength(19);
      expect(unplaced(await collect(store.read(stream)))).toEqual(winners[0].value);
    });

    it('stores a repeated append once, also when it races itself or the stream has moved on', async () => {
      const other = await log.open();
      const events = eventsFor(stream, null, [{ n: 0 }, { n: 1 }]);
      await Promise.all([
        store.append(events, null),
        store.append(events, null),
        other.append(events, null),
      ]);
      const next = await add(store, stream, events[1], { n: 2 });
      await other.append(events, null);
      await other.append(next, 1);
      expect(ids(await collect(store.readAll(BEGINNING)))).toEqual(ids([...events, ...next]));
    });

    it('does not take a different decision for a retry, even under the same ids', async () => {
      const [event] = await add(store, stream, null, { decision: 'approve' });
      const forged = { ...event, data: { decision: 'deny' } };
      await expect(store.append([{ ...forged, hash: hashOf(forged) }], null)).rejects.toThrow(
        RevisionConflict,
      );
      await expect(store.append([event, ...eventsFor(stream, event, [{}])], null)).rejects.toThrow(
        RevisionConflict,
      );
      expect(unplaced(await collect(store.read(stream)))).toEqual([event]);
    });

    it('refuses an append that is empty, mixes streams or skips a revision', async () => {
      const [a, b, c] = eventsFor(stream, null, [{}, {}, {}]);
      for (const events of [[], [a, c], [a, { ...b, stream: newStream() }]]) {
        await expect(store.append(events, null)).rejects.toThrow(RangeError);
      }
      await expect(store.append([c], 0)).rejects.toThrow(RangeError);
      expect(await store.head()).toBe(BEGINNING);
    });

    it('takes the largest legal append whole, and refuses anything larger', async () => {
      const filler = (bytes) => ({ t: 'x'.repeat(bytes - '{"t":""}'.length) });
      const half = MAX_APPEND_BYTES / 2;
      await expect(add(store, stream, null, filler(half), filler(half + 1))).rejects.toThrow(
        AppendTooLarge,
      );
      await expect(
        add(store, stream, null, ...range(MAX_APPEND_EVENTS + 1).map(() => ({}))),
      ).rejects.toThrow(AppendTooLarge);

      const feed = watch(store);
      // It is at both limits, and one of its events alone is larger than a page.
      const [others, each] = [MAX_APPEND_EVENTS - 1, Math.floor(half / MAX_APPEND_EVENTS)];
      const datas = [
        filler(MAX_APPEND_BYTES - others * each),
        ...range(others).map(() => filler(each)),
      ];
      const hashes = (await add(store, stream, null, ...datas)).map(({ hash }) => hash);
      expect((await collect(store.read(stream))).map(hashOf)).toEqual(hashes);
      await feed.reaches(hashes.length);
      expect(feed.seen.map(hashOf)).toEqual(hashes);
    });

    it('lets a stream begin at a later revision', async () => {
      const copied = eventsFor(stream, { revision: 56, hash: 'f'.repeat(64) }, [{}, {}]);
      await store.append(copied, null);
      await store.append(copied, null);
      const other = await log.open();
      await expect(add(other, stream, null, {})).rejects.toThrow(RevisionConflict);
      await expect(add(other, stream, { revision: 1, hash: 'x' }, {})).rejects.toThrow(
        RevisionConflict,
      );
      await add(other, stream, copied[1], {});

      const revisionsFrom = async (from, limit) =>
        (await collect((await log.open()).read(stream, from, limit))).map((it) => it.revision);
      expect(await revisionsFrom(0)).toEqual([57, 58, 59]);
      expect(await revisionsFrom(1, 1)).toEqual([57]);
      expect(await revisionsFrom(58)).toEqual([58, 59]);
      expect(await revisionsFrom(60)).toEqual([]);
      await other.truncate(stream, 59);
      expect(await revisionsFrom(0)).toEqual([59]);
    });

    it('stores an append once when its answer was lost and it is repeated', async () => {
      const { store: remote, relay } = await log.openBehindRelay();
      await add(remote, newStream(), null, {});
      const events = eventsFor(stream, null, [{}]);
      relay.set('deaf');
      const unanswered = remote.append(events, null).catch((error) => error);
      await until(async () => (await collect(store.read(stream))).length > 0);
      relay.set('down');
      expect(await unanswered).toBeInstanceOf(StoreUnavailable);

      relay.set('up');
      await until(() =>
        remote.append(events, null).then(
          () => true,
          (error) => expect(error).toBeInstanceOf(StoreUnavailable),
        ),
      );
      expect(ids(await collect(store.read(stream)))).toEqual(ids(events));
    });
  });

  describe('reading', () => {
    it('finds nothing in an empty log or an unknown stream', async () => {
      expect(await collect(store.read(stream))).toEqual([]);
      expect(await collect(store.readAll(BEGINNING))).toEqual([]);
      expect(await store.head()).toBe(BEGINNING);
    });

    it('reads from a revision or after a position, up to a limit, across pages', async () => {
      let tip = null;
      for (const n of range(2))
        tip = (await add(store, stream, tip, ...range(550).map(() => ({ n })))).at(-1);
      const all = await collect(store.readAll(BEGINNING));
      expect(all.map(({ revision }) => revision)).toEqual(range(1100));
      expect(await collect(store.read(stream, 70, 1020))).toEqual(all.slice(70, 1090));
      expect(await collect(store.readAll(all[9].position, 1020))).toEqual(all.slice(10, 1030));
      expect(await collect(store.read(stream, 1100))).toEqual([]);
      expect(await collect(store.readAll(await store.head()))).toEqual([]);
    });

    it('bounds a page in bytes', async () => {
      await add(store, stream, null, ...range(7).map(() => ({ text: 'x'.repeat(1024 * 1024) })));
      const sizes = [];
      for await (const page of store.read(stream)) sizes.push(page.length);
      expect(Math.max(...sizes)).toBeLessThanOrEqual(5);
      expect(sizes.reduce((a, b) => a + b)).toBe(7);
    });

    it('gives positions of one width that sort bytewise in commit order, and end at the head', async () => {
      const written = [];
      for (const n of range(12)) written.push(...(await add(store, newStream(), null, { n })));
      const all = await collect(store.readAll(BEGINNING));
      const positions = all.map(({ position }) => position);
      expect(ids(all)).toEqual(ids(written));
      expect([...new Set(positions)].sort()).toEqual(positions);
      expect(new Set(positions.map(({ length }) => length)).size).toBe(1);
      expect(await (await log.open()).head()).toBe(positions.at(-1));
    });

    it('has one id for all clients of a log, and another for another log', async () => {
      expect((await log.open()).id).toBe(store.id);
      expect((await (await newLog()).open()).id).not.toBe(store.id);
    });
  });

  it('tells every client whether it is an unfinished copy', async () => {
    const other = await log.open();
    const marks = [await other.isPartial()];
    for (const partial of [true, false])
      marks.push(await store.setPartial(partial).then(() => other.isPartial()));
    expect(marks).toEqual([false, true, false]);
    expect([
      await other.inspector(),
      await store.setInspector('h').then(() => other.inspector()),
    ]).toEqual([undefined, 'h']);
    expect(await other.head()).toBe(BEGINNING);
  });

  it('takes pages of another log in their order, also a stream that begins late', async () => {
    const [one, late] = [
      eventsFor(stream, null, [{}, {}, {}]),
      eventsFor(newStream(), { revision: 56, hash: 'h' }, [{}, {}]),
    ];
    const pages = [
      [one[0], late[0], one[1]],
      [late[1], one[2]],
    ];
    const before = await store.head();
    for (const page of pages)
      await store.preparePage(page, (event) => [one[0], late[0]].includes(event))();
    expect(unplaced(await collect(store.readAll(before)))).toEqual(pages.flat());
    await expect(store.preparePage(eventsFor(stream, null, [{}]), () => true)()).rejects.toThrow(
      RevisionConflict,
    );
  });

  it('gives up on a store that has frozen, and works again once it is back', async () => {
    const { store: remote, relay } = await log.openBehindRelay();
    const [first] = await add(remote, stream, null, {});
    const events = eventsFor(stream, first, [{}]);
    relay.set('frozen');
    const calls = [
      remote.append(events, 0),
      remote.head(),
      collect(remote.read(stream)),
      collect(remote.readAll(BEGINNING)),
    ];
    for (const { reason } of await Promise.allSettled(calls))
      expect(reason).toBeInstanceOf(StoreUnavailable);

    relay.set('up');
    await until(() =>
      remote.append(events, 0).then(
        () => true,
        () => false,
      ),
    );
    expect(await collect(store.read(stream))).toHaveLength(2);
  });

  describe('the feed', () => {
    it('catches up, and goes on live with what any client appends', async () => {
      const past = await add(store, stream, null, {}, {}, {});
      const [first] = await collect(store.read(stream, 0, 1));
      const feed = watch(store, first.position);
      await feed.reaches(2);
      const live = await add(await log.open(), stream, past[2], {}, {});
      await feed.reaches(4);
      expect(ids(feed.seen)).toEqual(ids([...past.slice(1), ...live]));
    });

    it('ends when it is aborted', async () => {
      const feed = watch(store);
      const [event] = await add(store, stream, null, {});
      await feed.reaches(1);
      await feed.stop();
      await add(store, stream, event, {});
      expect(feed.seen).toHaveLength(1);
    });

    it('skips and repeats nothing among concurrent writers, some of whose appends fail', async () => {
      const clients = [store, await log.open(), await log.open()];
      const early = watch(clients[1]);
      let late;
      const acknowledged = [];
      await Promise.all(
        range(24).map(async (writer) => {
          const client = clients[writer % clients.length];
          const own = newStream();
          let tip = null;
          for (const n of range(9)) {
            if (writer === 0 && n === 4) late = watch(clients[2]);
            if (tip && (n + writer) % 4 === 0)
              await expect(add(client, own, null, {})).rejects.toThrow(RevisionConflict);
            const events = await add(
              client,
              own,
              tip,
              ...range(1 + (n % 3)).map(() => ({ writer })),
            );
            acknowledged.push(...events);
            tip = events.at(-1);
          }
        }),
      );
      await Promise.all([early.reaches(acknowledged.length), late.reaches(acknowledged.length)]);
      const all = await collect(store.readAll(BEGINNING));
      expect(ids(all).sort()).toEqual(ids(acknowledged).sort());
      expect(ids(early.seen)).toEqual(ids(all));
      expect(ids(late.seen)).toEqual(ids(all));
      const tips = new Map();
      for (const { stream: name, prevHash, hash } of all) {
        expect(prevHash).toBe(tips.get(name) ?? null);
        tips.set(name, hash);
      }
    });
  });

  describe('truncating', () => {
    it('removes the start of a stream from every read and feed, and lets the stream go on', async () => {
      const other = await log.open();
      const events = await add(store, stream, null, ...range(5).map((n) => ({ n })));
      const bystander = await add(store, newStream(), null, {});
      await collect(other.readAll(BEGINNING));
      await store.truncate(stream, 3);
      await store.truncate(stream, 1);
      const next = await add(store, stream, events[4], {});

      const kept = ids([...events.slice(3), ...bystander, ...next]);
      expect(ids(await collect(other.read(stream)))).toEqual(ids([...events.slice(3), ...next]));
      expect(ids(await collect(other.readAll(BEGINNING)))).toEqual(kept);
      const feed = watch(other);
      await feed.reaches(kept.length);
      expect(ids(feed.seen)).toEqual(kept);
    });

    it('finds the first event that is left behind a long stretch, and removes large data too', async () => {
      const large = { text: 'x'.repeat(1_100_000) };
      const events = await add(
        store,
        stream,
        null,
        large,
        ...range(300).map(() => ({})),
        large,
        {},
      );
      await store.truncate(stream, 301);
      expect((await collect(store.read(stream, 0, 1))).map(hashOf)).toEqual([events[301].hash]);
      await store.truncate(stream, 302);
      expect(ids(await collect(store.readAll(BEGINNING)))).toEqual([events[302].id]);
    });

    it('keeps the last event, so the head stays and the stream cannot begin again', async () => {
      const events = await add(store, stream, null, {}, {});
      const head = await store.head();
      await store.truncate(stream, 99);
      await store.truncate(newStream(), 1);
      expect(ids(await collect(store.read(stream)))).toEqual([events[1].id]);
      expect(await store.head()).toBe(head);
      await expect(add(store, stream, null, {})).rejects.toThrow(RevisionConflict);
    });
  });
}
