import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { call, problem, without } from '../support/api';
import { ROOT, run } from '../support/processes';
import { Receiver } from '../support/receiver';
import { scratchFile } from '../support/scratch';
import { Server } from '../support/server';
import { range, until } from '../support/until';

const EVERY_SECOND = '* * * * * *';

const PUSH = { allowPrivateHosts: ['127.0.0.1'] };
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

let server, owner;
beforeAll(async () => {
  server = await Server.start({ config: { push: PUSH } });
});
beforeEach(async () => (owner = await server.newOwner()));
afterEach(async () => {
  for (const { id } of await owner.all('/v1/schedules'))
    await owner.post(`/v1/schedules/${id}/pause`);
});

const create = (body, api = owner) =>
  api.expect(201, 'POST', '/v1/schedules', { prompt: '/tools', ...body });
const history = ({ id }, api = owner) => api.all(`/v1/schedules/${id}/occurrences`);
const occurs = (schedule, fits, api = owner) =>
  until(async () => (await history(schedule, api)).find(fits));
const hasStatus = (status) => (it) => it.runStatus === status;
const act = ({ id }, action, api = owner) => api.post(`/v1/schedules/${id}/${action}`);

/** A schedule for one moment, however slow the machine is in creating it. */
async function createOnce(body, api = owner) {
  for (let aheadMs = 500; ; aheadMs *= 2) {
    const at = new Date(Date.now() + aheadMs).toISOString();
    const { status, body: answer } = await api.post('/v1/schedules', {
      prompt: '/tools',
      ...body,
      at,
    });
    if (status === 201 || !/in the past/.test(answer.detail)) return answer;
  }
}

it('fires once as an ordinary run while no device is online, and notifies of the result', async () => {
  const phone = await owner.newDevice('phone', without('sandbox.execute'));
  const schedule = await createOnce({ title: 'Morning brief' }, phone);
  const { runId, sessionId, dueAt } = await occurs(schedule, hasStatus('COMPLETED'));
  const origin = { kind: 'schedule', id: schedule.id };
  expect(dueAt).toBe(schedule.at);
  expect(await owner.read(`/v1/runs/${runId}`)).toMatchObject({
    origin,
    scopes: without('sandbox.execute'),
  });
  expect(await owner.all('/v1/sessions')).toMatchObject([
    { id: sessionId, title: 'Morning brief' },
  ]);
  expect(await owner.all('/v1/notifications')).toMatchObject([{ runId }]);
  expect(await owner.all('/v1/schedules')).toEqual([
    {
      ...schedule,
      status: 'finished',
      nextAt: null,
      lastRun: expect.objectContaining({ id: runId }),
    },
  ]);
  expect((await owner.read(`/v1/origins/${schedule.id}`)).name).toBe('Morning brief');
  expect(await act(schedule, 'resume')).toMatchObject(problem(409, 'schedule_ended'));

  const stranger = await server.newOwner();
  expect(await stranger.all('/v1/schedules')).toEqual([]);
  for (const [method, rest] of [
    ['GET', ''],
    ['GET', '/occurrences'],
    ['POST', '/pause'],
    ['DELETE', ''],
  ])
    expect((await stranger.request(method, `/v1/schedules/${schedule.id}${rest}`)).status).toBe(
      404,
    );

  await owner.expect(204, 'DELETE', `/v1/schedules/${schedule.id}`);
  expect(await server.root.stream(`schedule-${schedule.id}`)).toMatchObject([
    { type: 'schedule.deleted' },
  ]);
  expect(await owner.all('/v1/sessions')).toHaveLength(1);
});

it('skips what overlaps, narrows its scopes at each firing, and pauses with its device', async () => {
  const phone = await owner.newDevice('phone');
  const prompt = call('conversation.ask_user', { question: 'Awake?' });
  const schedule = await create({ prompt, cron: EVERY_SECOND }, phone);
  const first = await occurs(schedule, hasStatus('WAITING_FOR_USER'));
  await until(
    async () => (await history(schedule)).filter(({ reason }) => reason === 'overlap').length > 1,
  );
  expect(await owner.all('/v1/notifications?kind=schedule_skipped')).toMatchObject([
    { link: expect.stringMatching(/#\/library\/schedules$/) },
  ]);
  expect(await owner.all('/v1/sessions')).toHaveLength(1);

  await owner.setScopes(phone, without('workspace.write'));
  await owner.post(`/v1/runs/${first.runId}/cancel`);
  const second = await occurs(schedule, hasStatus('WAITING_FOR_USER'));
  expect((await owner.read(`/v1/runs/${second.runId}`)).scopes).toEqual(without('workspace.write'));

  await owner.revoke(phone);
  await owner.runBecomes(second.runId, 'CANCELLED');
  await until(async () => (await owner.all('/v1/schedules'))[0].status === 'paused');
  expect(await owner.all('/v1/sessions')).toHaveLength(2);
});

it('tells the owner when its creator has gone, and goes on in the name of whoever resumes it', async () => {
  const browser = await owner.newDevice('browser', without('workspace.write'));
  const phone = await owner.newDevice('phone', without('sandbox.execute'));
  const hook = await Receiver.start();
  await owner.put(`/v1/devices/${phone.id}/push`, { transport: 'webhook', url: hook.url });
  const schedule = await create({ cron: EVERY_SECOND, onDeviceOffline: 'fail' }, browser);
  const notices = () => phone.all('/v1/notifications?kind=schedule_paused');
  await owner.revoke(browser);
  const [notice] = await until(async () => (await notices()).length > 0 && notices());
  expect(notice.link).toMatch(/#\/library\/schedules$/);
  expect(await owner.all('/v1/schedules')).toMatchObject([{ status: 'paused', orphaned: true }]);
  await until(async () =>
    (await owner.all(`/v1/devices/${phone.id}/deliveries`)).some(
      ({ notificationId, status }) => notificationId === notice.id && status === 'delivered',
    ),
  );

  const before = (await history(schedule)).map(({ id }) => id);
  const scopes = without('workspace.write', 'sandbox.execute');
  const { body } = await act(schedule, 'resume', phone);
  expect(body).toMatchObject({
    status: 'active',
    orphaned: false,
    createdBy: { id: phone.id },
    scopes,
    onDeviceOffline: 'fail',
  });
  const { runId } = await occurs(
    schedule,
    (it) => !before.includes(it.id) && it.runStatus === 'COMPLETED',
  );
  expect((await owner.read(`/v1/runs/${runId}`)).scopes).toEqual(scopes);
  expect(await notices()).toEqual([]);

  await owner.revoke(phone);
  await until(async () => (await owner.all('/v1/schedules'))[0].orphaned);
});

it('cancels the approvals that wait for calls to a revoked device, and no others', async () => {
  const [laptop, desktop] = [await owner.newDevice('laptop'), await owner.newDevice('desktop')];
  await Promise.all([laptop.attach(), desktop.attach()]);
  const [lost, kept] = await Promise.all(
    ['laptop', 'desktop'].map(async (name) =>
      owner.say(await owner.openSession(), call(`device.${name}.save`)),
    ),
  );
  await owner.revoke(laptop);
  await owner.runBecomes(lost.id, 'COMPLETED');
  const statusOf = async ({ suspension }) =>
    (await owner.read(`/v1/approvals/${suspension.approvalId}`)).status;
  expect([await statusOf(lost), await statusOf(kept)]).toEqual(['cancelled', 'pending']);
  const events = await server.root.stream(`session-${lost.sessionId}`);
  expect(events.find(({ type }) => type === 'tool.settled').data).toMatchObject({
    outcome: 'unavailable',
    code: 'tool.device_offline',
  });
});

it('is resumed only by somebody who holds all that it may do', async () => {
  const schedule = await create({ cron: '0 9 1 1 *', timeZone: 'Asia/Tokyo' });
  const weak = await owner.newDevice('weak', without('sandbox.execute'));
  expect(schedule.nextAt).toMatch(/-01-01T00:00:00.000Z$/);
  expect((await act(schedule, 'pause', weak)).body).toMatchObject({
    status: 'paused',
    nextAt: null,
  });
  expect(await act(schedule, 'resume', weak)).toMatchObject(
    problem(403, 'forbidden', /sandbox.execute/),
  );
  expect((await act(schedule, 'resume')).body).toMatchObject({ status: 'active' });
});

it.each([
  [{ cron: '61 * * * *' }, /minute: 61/],
  [{ cron: '@daily', agent: 'nobody' }, /agent/],
  [{ cron: '@daily', prompt: ' ' }, /blank/],
])('says what is wrong with %j', async (body, detail) => {
  expect(await owner.post('/v1/schedules', { prompt: 'hello', ...body })).toMatchObject(
    problem(400, 'invalid_request', detail),
  );
});

it('lets an agent create one with approval, in any mode, and within the bounds of its run', async () => {
  const phone = await owner.newDevice('phone', without('workspace.write'));
  const session = await phone.openSession({ mode: 'bypass' });
  const wish = call('schedule.create', { prompt: 'Water the plants', inMinutes: 90 });
  const asking = await phone.say(session, wish, 'EXTERNAL_UNTRUSTED');
  expect([asking.status, await owner.all('/v1/schedules')]).toEqual(['WAITING_FOR_APPROVAL', []]);
  await owner.approve(asking);
  await owner.finished(asking.id);
  expect(await owner.all('/v1/schedules')).toMatchObject([
    {
      createdBy: { id: phone.id },
      sessionId: session.id,
      scopes: without('workspace.write'),
      trust: 'EXTERNAL_UNTRUSTED',
    },
  ]);
  expect((await phone.say(await phone.openSession({ mode: 'bypass' }), wish)).status).toBe(
    'WAITING_FOR_APPROVAL',
  );
});

it('reports its last run, and not a later one in that session', async () => {
  await server.root.publish('tight', { engine: 'direct', limits: { toolCallsPerRun: 1 } });
  const schedule = await createOnce({ agent: 'tight', prompt: `${call('none')}\n${call('none')}` });
  const { runId, sessionId } = await occurs(schedule, hasStatus('FAILED'));
  await owner.say({ id: sessionId }, '/tools');
  const { failure } = await owner.read(`/v1/runs/${runId}`);
  const lastRun = { id: runId, sessionId, status: 'FAILED', failure };
  expect(await owner.all('/v1/schedules')).toMatchObject([{ lastRun }]);
  await owner.expect(204, 'DELETE', `/v1/sessions/${sessionId}`);
  expect(await owner.read(`/v1/schedules/${schedule.id}`)).toMatchObject({ lastRun: null });
});

it('works from the command line, in local time', async () => {
  const env = { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: owner.token, TZ: 'Asia/Tokyo' };
  const cli = async (...args) => (await run(['schedules', ...args], env)).stdout;
  expect(
    JSON.parse(await cli('add', 'Call', 'home', '--at', '2100-01-31 09:00', '--json')),
  ).toMatchObject({
    prompt: 'Call home',
    at: '2100-01-31T00:00:00.000Z',
  });
  const [, id] = /Scheduled (\w+)/.exec(await cli('add', '/tools', '--cron', EVERY_SECOND));
  await occurs({ id }, hasStatus('COMPLETED'));
  expect(await cli('pause', id)).toBe(`Paused ${id}.\n`);
  expect(await cli('history', id)).toMatch(/fired, completed/);
  await cli('add', 'Brief me', '--cron', '0 23 * * MON', '--time-zone', 'UTC');
  expect(await cli()).toMatch(
    /At 08:00, only on Tuesday \(set as 23:00 in UTC\) +active[^]*Every second +paused +\w+, \d{4}-[^]*Once, 2100-01-31 09:00/,
  );
  expect(await cli('show', id)).toMatch(/Last run +\w+[^]*chat --session \w+/);
});

describe('on a server whose clock jumps', () => {
  let early;

  // A server with such a clock is slow to start, so it starts once, 30 days ahead, on a waiting approval.
  beforeAll(async () => {
    owner = await server.newOwner();
    const asking = await owner.say(
      await owner.openSession(),
      call('memory.remember', { text: 'a' }),
    );
    const reminder = await create({ at: new Date(Date.now() + DAY_MS).toISOString() });
    early = { owner, asking };
    await server.process.stop();
    writeFileSync(
      server.env.THROUGHLINE_CONFIG,
      stringify({ limits: { sealIntervalSeconds: 1 }, push: PUSH }),
    );
    Object.assign(server.env, {
      NODE_OPTIONS: `--require ${JSON.stringify(path.join(ROOT, 'test/support/shifted-clock.cjs'))}`,
      CLOCK_SHIFT_FILE: scratchFile('shift', String(30 * DAY_MS)),
    });
    await server.boot();
    await occurs(reminder, hasStatus('COMPLETED'));
    await shiftClock(0);
  });
  afterEach(() => shiftClock(0));

  /** Resolves once the server's clock has followed. */
  async function shiftClock(ms) {
    writeFileSync(server.env.CLOCK_SHIFT_FILE, String(ms));
    await until(async () => {
      const { body } = await owner.post('/v1/schedules', { prompt: 'x', at: '2001-01-01T00:00Z' });
      const reading = Date.parse(/now (.+) in UTC/.exec(body.detail)[1] + 'Z');
      return Math.abs(reading - Date.now() - ms) < HOUR_MS / 2;
    });
  }

  it('expires no approval because the clock is ahead when the server starts', async () => {
    expect((await early.owner.resolve(early.asking.suspension.approvalId, 'approve')).status).toBe(
      200,
    );
  });

  it.each([
    ['the run before', call('device.laptop.save'), 'WAITING_FOR_USER'],
    [
      'its child',
      call('delegate.run', { agent: 'child', task: call('device.laptop.save') }),
      'WAITING_FOR_APPROVAL',
    ],
  ])(
    'fires an occurrence that fell due while %s waited for a device',
    async (_, prompt, status) => {
      await server.root.publish('child', { engine: 'direct', mode: 'bypass' });
      const laptop = await owner.newDevice('laptop');
      await (await laptop.attach()).leave();
      await owner.presenceBecomes(laptop, 'offline');
      const hour = new Date(Date.now() + 2 * HOUR_MS).getUTCHours();
      const schedule = await create({
        prompt,
        cron: `0 ${hour},${(hour + 6) % 24} * * *`,
        mode: 'bypass',
      });
      const events = async () =>
        (await server.root.stream(`schedule-${schedule.id}`)).map(({ type }) => type);
      await shiftClock(3 * HOUR_MS);
      await occurs(schedule, hasStatus(status));
      await until(async () => (await owner.all('/v1/notifications?kind=hand_off')).length);
      await shiftClock(9 * HOUR_MS);
      await until(async () => (await events()).includes('schedule.deferred'));
      // A query waits for the read model, which the statement below would not.
      await owner.all('/v1/schedules');
      const due = await server.query(
        'select from throughline.schedules where id = $1 and tend_at <= $2',
        [schedule.id, new Date(Date.now() + 9 * HOUR_MS).toISOString()],
      );
      expect(due).toEqual([]);

      await laptop.attach();
      await until(
        async () => (await history(schedule)).filter(hasStatus('COMPLETED')).length === 2,
      );
      expect(await history(schedule)).toHaveLength(2);
    },
  );

  it('keeps its day, and the log its seals, after the clock was 30 days ahead', async () => {
    const isSealed = async () => (await server.root.read('/v1/audit/seals')).unsealedStreams === 0;
    const hour = new Date(Date.now() + DAY_MS / 2).getUTCHours();
    const schedule = await create({ cron: `0 ${hour} * * *` });
    await shiftClock(30 * DAY_MS);
    await occurs(schedule, hasStatus('COMPLETED'));
    await until(isSealed);
    await shiftClock(0);
    await until(async () => (await owner.all('/v1/schedules'))[0].nextAt === schedule.nextAt);
    await until(isSealed);
  });

  it('loses no reminder, approval, waiting call or notification to a moment 30 days ahead', async () => {
    const laptop = await owner.newDevice('laptop');
    await (await laptop.attach()).leave();
    await owner.presenceBecomes(laptop, 'offline');
    const hook = await Receiver.start();
    hook.answer = () => [503];
    await owner.put(`/v1/devices/${laptop.id}/push`, { transport: 'webhook', url: hook.url });
    const save = async (mode) =>
      owner.say(await owner.openSession({ mode }), call('device.laptop.save'));
    const [asking, waiting] = [await save('ask'), await save('bypass')];
    const attempts = async () =>
      (await owner.all(`/v1/devices/${laptop.id}/deliveries`)).find(
        ({ kind }) => kind === 'approval',
      );
    const before = await until(attempts);
    const at = new Date(Date.now() + DAY_MS / 4).toISOString();
    const reminder = await create({
      at,
      prompt: call('conversation.ask_user', { question: 'Awake?' }),
    });

    await shiftClock(30 * DAY_MS);
    await occurs(reminder, hasStatus('WAITING_FOR_USER'));
    await until(async () => (await attempts()).attempts > before.attempts);
    await shiftClock(0);
    await until(async () => (await owner.all('/v1/schedules'))[0].nextAt === at);
    expect((await attempts()).status).not.toBe('dropped');

    await owner.approve(asking);
    const link = await laptop.attach();
    await Promise.all([asking, waiting].map(({ id }) => owner.finished(id)));
    expect(link.calls).toHaveLength(2);
    await shiftClock(DAY_MS / 4);
    await until(
      async () =>
        (await history(reminder)).filter(({ outcome }) => outcome === 'fired').length === 2,
    );
  });
});

it('fires each occurrence once, though the worker is killed at the due moment', async () => {
  const gateway = await Server.start({ role: 'gateway' });
  let { root } = gateway;
  const ticking = await create({ cron: EVERY_SECOND }, root);
  await until(() => Date.now() > Date.parse(ticking.nextAt) + 2000);
  const doomed = await gateway.peer('worker');
  await occurs(ticking, hasStatus('COMPLETED'), root);
  await act(ticking, 'pause', root);
  const [missed, fired] = (await history(ticking, root)).reverse();
  expect([missed, fired]).toMatchObject([
    { outcome: 'missed', dueAt: ticking.nextAt },
    { outcome: 'fired' },
  ]);
  expect(Date.parse(fired.dueAt) - Date.parse(missed.dueAt)).toBe(missed.count * 1000);

  await gateway.process.stop();
  ({ root } = await gateway.peer());
  // The worker holds the timers, so it is the one that fires. Frozen, it finds all of them due at once.
  doomed.process.child.kill('SIGSTOP');
  const all = await Promise.all(range(20).map(() => createOnce({ title: 'once' }, root)));
  await until(() => all.every(({ at }) => Date.now() > Date.parse(at)));
  doomed.process.child.kill('SIGCONT');
  const firings = async () =>
    (await root.all('/v1/audit/events?type=schedule.fired')).filter(
      ({ data }) => data.nextAt === null,
    );
  await until(async () => (await firings()).length > 0);
  await doomed.process.stop('SIGKILL');

  for (const schedule of all) await occurs(schedule, hasStatus('COMPLETED'), root);
  const queued = (await root.all('/v1/audit/events?type=run.queued')).map(
    ({ data }) => data.scheduleId,
  );
  expect(queued.filter((id) => id !== ticking.id).sort()).toEqual(all.map(({ id }) => id).sort());
  expect(await firings()).toHaveLength(all.length);
});
