import { once } from 'node:events';
import { readdirSync, watch } from 'node:fs';
import { request } from 'node:http';
import { READ_MODELS } from '#projections';
import { Api, call, without } from '../support/api';
import { cleanUp } from '../support/cleanup';
import { Daemon } from '../support/daemon';
import { TOOLS, silence } from '../support/fake-device';
import { FakeModel } from '../support/fake-model';
import { Throughline } from '../support/processes';
import { SHORT_LEASES, Server } from '../support/server';
import { until } from '../support/until';

const SAVE = call('device.laptop.save');
const typesIn = async (api, { id }) => (await api.stream(`session-${id}`)).map(({ type }) => type);

/** Each leaves work standing when the server is killed, and returns what must hold once it is back. */
const CRASHES = {
  async 'a sleeping laptop writes exactly once, whether its call was approved before or after'(
    owner,
  ) {
    const [laptop, phone] = [await owner.newDevice('laptop'), await owner.newDevice('phone')];
    const daemon = await Daemon.start(laptop);
    const [files, writes] = [['after.txt', 'before.txt'], []];
    const watcher = watch(daemon.folder, (_, file) => files.includes(file) && writes.push(file));
    cleanUp.add(() => watcher.close());
    const ask = async (path) =>
      phone.say(
        await phone.openSession({ onDeviceOffline: 'wait' }),
        call('device.laptop.write_file', { path, content: 'once' }),
      );
    const handOff = async (run) => {
      expect(run.status).toBe('WAITING_FOR_APPROVAL');
      await phone.approve(run);
      expect((await phone.runBecomes(run.id, 'WAITING_FOR_USER')).suspension).toMatchObject({
        kind: 'HAND_OFF',
        deviceId: laptop.id,
      });
    };

    daemon.process.child.kill('SIGSTOP');
    await owner.presenceBecomes(laptop, 'offline');
    const [before, after] = [await ask('before.txt'), await ask('after.txt')];
    await handOff(before);

    return async () => {
      await handOff(after);
      expect(readdirSync(daemon.folder)).toEqual([]);
      daemon.process.child.kill('SIGCONT');
      for (const { id } of [before, after])
        expect((await phone.finished(id)).calls).toMatchObject([{ outcome: 'succeeded' }]);
      await daemon.process.stop();
      expect(files.map((file) => daemon.read(file))).toEqual(['once', 'once']);
      expect(writes.toSorted()).toEqual(files);
      expect(daemon.process.stdout.match(/write_file succeeded/g)).toHaveLength(2);
    };
  },

  async 'approvals and keys are kept, the call in flight is sent again, and presence is corrected'(
    owner,
  ) {
    const [laptop, tablet] = [await owner.newDevice('laptop'), await owner.newDevice('tablet')];
    const [link] = [await laptop.attach(TOOLS, silence), await tablet.attach([])];
    const session = await owner.openSession();
    const submit = () =>
      owner.post(
        `/v1/sessions/${session.id}/messages`,
        { content: SAVE },
        { 'idempotency-key': 'k' },
      );
    const waiting = await owner.runBecomes((await submit()).body.runId, 'WAITING_FOR_APPROVAL');
    const flying = await owner.submit(await owner.openSession({ mode: 'auto' }), SAVE);
    const sent = await link.gets('call');

    return async () => {
      const again = await laptop.attach();
      expect(await again.gets('call')).toEqual(sent);
      expect((await submit()).body.runId).toBe(waiting.id);
      await owner.approve(waiting);
      for (const runId of [flying, waiting.id])
        expect((await owner.finished(runId)).calls).toMatchObject([{ outcome: 'succeeded' }]);
      expect(again.calls).toHaveLength(2);
      await owner.presenceBecomes(tablet, 'offline');
    };
  },
};

describe('after kill -9 of the server', () => {
  let server;
  const sequels = {};
  beforeAll(async () => {
    // The call in flight must outlast the other test.
    const limits = { ...SHORT_LEASES, linkPingSeconds: 3, linkGraceSeconds: 120 };
    server = await Server.start({ limits });
    for (const [name, prepare] of Object.entries(CRASHES))
      sequels[name] = await prepare(await server.newOwner());
    await server.restart('SIGKILL');
  });
  afterAll(() => server.process.stop());

  it.each(Object.keys(CRASHES))('%s', (name) => sequels[name]());
});

it("gives a frozen worker's run to another, and lets the first write nothing when it wakes", async () => {
  const model = await FakeModel.start();
  const first = await Server.start({ env: model.env, limits: SHORT_LEASES });
  const session = await first.root.openSession();
  const runId = await first.root.submit(session, 'hello');
  const stale = await model.next();
  const second = await first.peer();

  first.process.child.kill('SIGSTOP');
  const fresh = await model.next();
  stale.text('from the stale worker').finish();
  first.process.child.kill('SIGCONT');
  await first.process.stop();
  fresh.text('from the new worker').finish();

  expect((await second.root.finished(runId)).status).toBe('COMPLETED');
  expect(
    (await second.root.all(`/v1/sessions/${session.id}/messages`)).map(({ content }) => content),
  ).toEqual(['hello', 'from the new worker']);
});

it('on SIGTERM finishes the request in flight, hands back the run in hand, and ends streams and links', async () => {
  const model = await FakeModel.start();
  const server = await Server.start({ env: model.env });
  const { root } = server;
  const link = await (await root.newDevice('laptop')).attach();
  const session = await root.openSession();
  const reader = await root.follow(session);
  const runId = await root.submit(session, 'hello');
  await model.next();
  const headers = {
    authorization: `Bearer ${root.token}`,
    'content-type': 'application/json',
    expect: '100-continue',
  };
  const slow = request(`${server.url}/v1/sessions`, { method: 'POST', headers });
  await once(slow, 'continue');

  const stopped = server.process.stop('SIGTERM');
  await until(async () => (await root.get('/health/ready')).status === 503);
  await reader.ends();
  expect((await link.closes()).code).toBe(1001);
  const [response] = await once(slow.end('{"title":"slow"}'), 'response');
  expect(response.resume().statusCode).toBe(201);
  expect((await stopped).code).toBe(0);
  expect(server.logs.filter(({ level }) => level === 'error')).toEqual([]);

  await server.boot();
  (await model.next()).text('Hi').finish();
  await root.finished(runId);
  expect((await typesIn(root, session)).slice(3)).toEqual([
    'run.started',
    'run.briefed',
    'run.released',
    'run.claimed',
    'run.briefed',
    'message.added',
    'run.completed',
  ]);
});

it('rebuilds every read model to the same rows, and thereby runs nothing', async () => {
  const server = await Server.start();
  const { root } = server;
  const [laptop, phone] = [await root.newDevice('laptop'), await root.newDevice('phone')];
  await laptop.attach(TOOLS, ({ tool }) => tool === 'save' && { ok: true });
  const session = await phone.openSession();
  const approved = await phone.say(session, SAVE);
  await root.approve(approved);
  await root.finished(approved.id);
  await root.say(session, SAVE);
  const watched = await root.openSession();
  await root.submit(watched, call('device.laptop.look'));
  await (await root.follow(watched)).sees('tool.dispatched');
  await root.publish('mine', { engine: 'worker' });
  const worker = new Api(
    server.url,
    (await root.expect(201, 'POST', '/v1/keys', { name: 'mine', roles: ['worker'] })).token,
  );
  await phone.submit(await phone.openSession({ agent: 'mine' }), 'hello');
  const { claim } = await worker.expect(200, 'POST', '/v1/claims', { waitSeconds: 25 });
  await worker.expect(200, 'POST', `/v1/claims/${claim.id}/step`, {
    usage: { inputTokens: 1, outputTokens: 2 },
  });
  await root.setScopes(laptop, without('run.write'));
  await root.revoke(phone);
  await server.newOwner();
  await server.ready();

  const query = (text) => server.query(text);
  const dump = () =>
    Promise.all(
      READ_MODELS.map(({ name }) => query(`select * from throughline.${name} order by id`)),
    );
  const [rows, log] = [await dump(), await root.all('/v1/audit/events')];
  // The rebuild property and the tests of surfaces fill and rebuild these.
  expect(READ_MODELS.filter((_, n) => rows[n].length === 0).map(({ name }) => name)).toEqual([
    'artifacts',
    'askers',
    'deliveries',
    'erasures',
    'memories',
    'occurrences',
    'outbox',
    'pairings',
    'passages',
    'quotes',
    'replies',
    'requests',
    'schedules',
  ]);

  await query(
    `delete from throughline.checkpoints; truncate ${READ_MODELS.map(({ name }) => `throughline.${name}`).join()}`,
  );
  await server.ready();
  expect(await dump()).toEqual(rows);

  // Also when another node asks for it, while this one holds the projector.
  await query('delete from throughline.sessions');
  await new Throughline(['serve', '--no-link', '--rebuild-read-models'], {
    ...server.env,
    THROUGHLINE_PORT: '0',
  }).prints(/is running/);
  await server.ready();
  expect(await dump()).toEqual(rows);
  expect(await root.all('/v1/audit/events')).toEqual(log);
});
