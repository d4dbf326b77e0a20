import { call, problem, without } from '../support/api';
import { EventReader } from '../support/event-reader';
import { Server } from '../support/server';
import { range, until } from '../support/until';

let server, owner, session;
beforeAll(async () => (server = await Server.start({ limits: { streamBufferBytes: 100_000 } })));
beforeEach(async () => {
  owner = await server.newOwner();
  session = await owner.openSession();
});

const stored = () => server.root.stream(`session-${session.id}`);
const caughtUp = (reader, events) =>
  until(() => reader.events.at(-1)?.revision === events.length - 1);

async function hasOpenStreams() {
  const headers = { authorization: `Bearer ${server.root.token}` };
  const metrics = await fetch(`${server.url}/metrics`, { headers });
  return !/^throughline_open_streams 0$/m.test(await metrics.text());
}

describe("a session's stream", () => {
  it('carries each envelope under its revision and type, across runs', async () => {
    await owner.say(session, 'one');
    const reader = await owner.follow(session);
    await owner.say(session, 'two');
    await reader.sees('run.completed', 2);
    expect(reader.frames).toEqual(
      (await stored()).map((data) => ({ id: String(data.revision), event: data.type, data })),
    );
  });

  it('starts after ?after=, unless Last-Event-ID is newer news', async () => {
    await owner.say(session, 'one');
    const first = async (lastEventId) => {
      const reader = await EventReader.open(
        owner,
        `/v1/sessions/${session.id}/events?after=1`,
        lastEventId,
      );
      return until(() => reader.frames[0]?.id);
    };
    expect([await first(undefined), await first('3')]).toEqual(['2', '4']);
  });

  it('ends after ?until=', async () => {
    await owner.say(session, 'one');
    const path = `/v1/sessions/${session.id}/events?after=1`;
    const reader = await EventReader.open(owner, `${path}&until=3`);
    await reader.ends();
    expect(reader.frames.map(({ id }) => id)).toEqual(['2', '3']);
    expect(await owner.get(`${path}&until=1`)).toMatchObject(
      problem(400, 'invalid_request', /until/),
    );
  });

  it('refuses a cursor that is no revision of it', async () => {
    for (const cursor of ['x', '-1', '1.5', '1', '9'.repeat(30)]) {
      const path = `/v1/sessions/${session.id}/events`;
      expect(await owner.get(path, { 'last-event-id': cursor })).toMatchObject(
        problem(400, 'invalid_request'),
      );
      expect(await owner.get(`${path}?after=${cursor}`)).toMatchObject(
        problem(400, 'invalid_request'),
      );
    }
  });

  it('has no gap and no repeat for readers that keep reconnecting under writes', async () => {
    let last = Infinity;
    const readers = range(4).map(async () => {
      const seen = [];
      while (seen.length < last) {
        const reader = await owner.follow(session, seen.at(-1)?.revision);
        await until(() => reader.events.length > 0 || seen.length >= last);
        await reader.close();
        seen.push(...reader.events);
      }
      return seen;
    });
    for (const n of range(12)) await owner.say(session, `message ${n}`);
    const events = await stored();
    last = events.length;
    for (const seen of await Promise.all(readers)) expect(seen).toEqual(events);
  });

  it('drops a reader that stops reading, who then resumes exactly', async () => {
    const stalled = await owner.follow(session);
    await stalled.sees('session.opened');
    stalled.response.pause();
    // The system's socket buffers fill first, and their size differs between machines.
    for (let n = 0; n < 40 && (await hasOpenStreams()); n += 1)
      await owner.say(session, String(n).padEnd(1_000_000, '.'));
    stalled.response.resume();
    await stalled.ends();

    const events = await stored();
    expect(stalled.events.length).toBeLessThan(events.length);
    const resumed = await owner.follow(session, stalled.lastEventId);
    await caughtUp(resumed, events);
    expect([...stalled.events, ...resumed.events].map(({ hash }) => hash)).toEqual(
      events.map(({ hash }) => hash),
    );
  });

  it.each([
    ['is revoked', (phone) => owner.revoke(phone)],
    ['loses session.read', (phone) => owner.setScopes(phone, without('session.read'))],
  ])('ends when its device %s, before anything written afterwards', async (_, cutOff) => {
    const phone = await owner.newDevice('phone');
    const reader = await phone.follow(session);
    await reader.sees('session.opened');
    await cutOff(phone);
    await owner.say(session, 'private');
    await reader.ends();
    expect(reader.events).toHaveLength(1);
  });
});

describe('the stream of changes', () => {
  it("names what changed, within the caller's principal and scopes", async () => {
    const watch = await owner.newDevice('watch', ['approval.read']);
    const stranger = await server.newOwner();
    const [all, few, others] = await Promise.all(
      [owner, watch, stranger].map((api) => EventReader.open(api, '/v1/changes')),
    );
    const laptop = await owner.newDevice('laptop');
    await laptop.attach();
    const run = await owner.say(await owner.openSession(), call('device.laptop.save'));

    const approval = { kind: 'approval', id: run.suspension.approvalId };
    expect(await all.sees('approval.changed')).toEqual(approval);
    expect(all.of('device.changed')).toContainEqual({ kind: 'device', id: laptop.id });
    expect(all.of('session.changed')).toContainEqual({ kind: 'session', id: run.sessionId });
    await owner.revoke(watch);
    await few.ends();
    expect(few.frames).toEqual([{ id: undefined, event: 'approval.changed', data: approval }]);
    const { id } = await stranger.openSession();
    await others.sees('session.changed');
    expect(others.frames.map(({ data }) => data.id)).toEqual([id]);
  });
});
