import { digestOf } from '#libs/platform/json';
import { call, problem, without } from '../support/api';
import { EventReader } from '../support/event-reader';
import { TOOLS, silence, tool } from '../support/fake-device';
import { Server } from '../support/server';
import { range, until } from '../support/until';

const LOOK = call('device.laptop.look');
const SAVE = call('device.laptop.save', { text: 'hello' });

let server, owner, laptop;
beforeAll(async () => (server = await Server.start()));
beforeEach(async () => {
  owner = await server.newOwner();
  laptop = await owner.newDevice('laptop');
});

const namesIn = ({ tools }) => tools.flatMap(({ name }) => name.split('.')[2] ?? []);
const outcomeOf = async (runId) => (await owner.finished(runId)).calls[0];

describe('the pin', () => {
  it('offers only what both the opener and the device have the scope for', async () => {
    await laptop.attach();
    await owner.setScopes(laptop, without('sandbox.execute'));
    const phone = await owner.newDevice('phone', without('workspace.write'));
    expect(namesIn(await owner.openSession())).toEqual(['look', 'save']);
    expect(namesIn(await phone.openSession())).toEqual(['look']);
  });

  it('does not see a device that attaches later, says so, and sees it after a refresh', async () => {
    const open = async () =>
      (await owner.post('/v1/sessions', {}, { 'idempotency-key': 'k' })).body;
    const session = await open();
    const path = `/v1/sessions/${session.id}`;
    await laptop.attach([TOOLS[0]]);
    await (await owner.newDevice('toolless')).attach([]);
    expect((await owner.say(session, LOOK)).calls).toMatchObject([
      { outcome: 'unavailable', code: 'tool.not_registered' },
    ]);
    expect((await owner.read(path)).unseenDevices).toEqual([
      { id: laptop.id, slug: 'laptop', tools: ['device.laptop.look'] },
    ]);

    expect(namesIn(await owner.expect(200, 'POST', `${path}/tools/refresh`))).toEqual(['look']);
    expect((await owner.say(session, LOOK)).calls).toMatchObject([{ outcome: 'succeeded' }]);
    expect((await owner.read(path)).unseenDevices).toEqual([]);
    expect(await server.root.stream(`session-${session.id}`)).toContainEqual(
      expect.objectContaining({ type: 'session.tools_refreshed' }),
    );
    expect(await open()).toEqual(session);
  });

  it('is refreshed only between runs, and six times a minute', async () => {
    await laptop.attach();
    const session = await owner.openSession();
    const refresh = () => owner.post(`/v1/sessions/${session.id}/tools/refresh`);
    const run = await owner.say(session, SAVE);
    expect(await refresh()).toMatchObject(problem(409, 'active_run_exists'));
    await owner.expect(202, 'POST', `/v1/runs/${run.id}/cancel`);

    const answers = await Promise.all(range(8).map(refresh));
    const refused = answers.filter(({ status }) => status !== 200);
    expect(refused).toMatchObject(Array(2).fill(problem(429, 'rate_limited')));
    expect(Number(refused[0].headers.get('retry-after'))).toBeGreaterThan(0);
  });

  it('is stored once for all sessions that share it', async () => {
    await laptop.attach();
    const openings = [];
    for (const { id } of [await owner.openSession(), await owner.openSession()])
      openings.push(...(await server.root.stream(`session-${id}`)));
    expect(openings[0].data.toolSetId).toBe(openings[1].data.toolSetId);
    expect(await server.root.stream(`toolset-${openings[0].data.toolSetId}`)).toHaveLength(1);
  });

  it('binds the device, not its slug', async () => {
    await laptop.attach();
    const session = await owner.openSession();
    await owner.revoke(laptop);
    const successor = await (await owner.newDevice('laptop')).attach();
    expect((await owner.say(session, LOOK)).calls).toMatchObject([
      { outcome: 'unavailable', code: 'tool.device_offline' },
    ]);
    expect(successor.calls).toEqual([]);
  });

  it('binds the effect', async () => {
    await laptop.attach();
    const session = await owner.openSession();
    const changed = await laptop.attach([tool('look', 'execute')]);
    expect((await owner.say(session, LOOK)).calls).toMatchObject([{ code: 'tool.not_registered' }]);
    expect(changed.calls).toEqual([]);
  });
});

describe('a call', () => {
  it('goes through the whole pipeline, and its result taints the session', async () => {
    const link = await laptop.attach();
    const session = await owner.openSession();
    const run = await owner.say(session, SAVE);
    const approver = await owner.newDevice('watch', ['approval.resolve']);
    await approver.approve(run);
    expect(await outcomeOf(run.id)).toMatchObject({
      outcome: 'succeeded',
      output: { text: 'hello' },
      trust: 'EXTERNAL_UNTRUSTED',
    });
    expect(link.calls).toMatchObject([
      { tool: 'save', argumentsDigest: digestOf({ text: 'hello' }) },
    ]);
    await link.gets('ack');

    const events = await server.root.stream(`session-${session.id}`);
    expect(events.map(({ type }) => type).join(' ')).toBe(
      'session.opened message.added run.queued run.started tool.proposed tool.judged approval.requested run.suspended ' +
        'approval.resolved run.resumed run.claimed tool.judged tool.authorized tool.dispatched tool.settled session.tainted ' +
        'message.added run.completed',
    );
    expect(events.find(({ type }) => type === 'tool.authorized').data.grants).toEqual(
      expect.arrayContaining([
        { stream: `principal-${owner.principalId}`, revision: 3 },
        { stream: `device-${laptop.id}`, revision: 1 },
        { stream: `device-${approver.id}`, revision: 0 },
      ]),
    );
    expect(await owner.read(`/v1/sessions/${session.id}`)).toMatchObject({ tainted: true });
    expect((await owner.say(session, call('device.laptop.fetch'))).calls).toMatchObject([
      { outcome: 'denied', code: 'gate.posture' },
    ]);
  });

  it('with arguments that do not fit is refused before anybody is asked', async () => {
    const link = await laptop.attach([
      tool('save', 'write', { inputSchema: { required: ['path'] } }),
    ]);
    expect(await owner.say(await owner.openSession(), SAVE)).toMatchObject({
      status: 'COMPLETED',
      calls: [
        {
          outcome: 'failed',
          code: 'tool.invalid_arguments',
          error: expect.stringContaining('path'),
        },
      ],
    });
    expect(link.calls).toEqual([]);
  });

  it.each([
    [
      { ok: false, error: 'disk full' },
      { outcome: 'failed', error: 'disk full', trust: 'EXTERNAL_UNTRUSTED' },
    ],
    [
      { ok: false, uncertain: true },
      { outcome: 'uncertain', code: 'tool.outcome_unknown' },
    ],
    [{ ok: true, output: 'x'.repeat(1024 * 1024 - 2) }, { outcome: 'succeeded' }],
    [
      { ok: true, output: 'x'.repeat(1024 * 1024 - 1) },
      { outcome: 'failed', code: 'tool.output_too_large', output: null },
    ],
  ])("gets the outcome that the device's answer amounts to (%#)", async (answer, expected) => {
    await laptop.attach(TOOLS, () => answer);
    expect(await owner.say(await owner.openSession(), LOOK)).toMatchObject({
      status: 'COMPLETED',
      calls: [expected],
    });
  });

  it('that is never answered ends at its deadline', async () => {
    await laptop.attach([tool('slow', 'write', { timeoutMs: 200 })], silence);
    const run = await owner.say(
      await owner.openSession({ mode: 'auto' }),
      call('device.laptop.slow'),
    );
    expect(run.calls).toMatchObject([{ outcome: 'uncertain', code: 'tool.outcome_unknown' }]);
  });

  it('is cancelled on the device, and a late answer does not change its outcome', async () => {
    const link = await laptop.attach(TOOLS, silence);
    const runId = await owner.submit(await owner.openSession({ mode: 'auto' }), SAVE);
    const sent = await link.gets('call');
    await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
    expect(await link.gets('cancel')).toEqual({ type: 'cancel', callId: sent.callId });
    link.reply(sent);
    await link.gets('ack');
    expect(await outcomeOf(runId)).toMatchObject({ outcome: 'uncertain' });
  });

  it('to an offline device waits for it, or fails at once if the session says so', async () => {
    const link = await laptop.attach();
    const failing = await owner.openSession({ onDeviceOffline: 'fail' });
    await link.leave();
    await owner.presenceBecomes(laptop, 'offline');
    expect((await owner.say(failing, LOOK)).calls).toMatchObject([
      { outcome: 'unavailable', code: 'tool.device_offline' },
    ]);

    const run = await owner.say(await owner.openSession(), SAVE);
    await owner.approve(run);
    expect((await owner.runBecomes(run.id, 'WAITING_FOR_USER')).suspension).toMatchObject({
      kind: 'HAND_OFF',
      deviceId: laptop.id,
    });
    await laptop.attach();
    expect(await outcomeOf(run.id)).toMatchObject({ outcome: 'succeeded' });
  });
});

describe('a run in flight', () => {
  const QUESTION = call('conversation.ask_user', { question: 'Go on?' });
  const answer = (api, { id, suspension: { questionId } }) =>
    api.expect(202, 'POST', `/v1/runs/${id}/input`, { questionId, content: 'yes' });

  it('is narrowed between two calls of one step', async () => {
    const link = await laptop.attach(TOOLS, silence);
    const phone = await owner.newDevice('phone');
    const runId = await phone.submit(await owner.openSession({ mode: 'auto' }), `${SAVE}\n${SAVE}`);
    const first = await link.gets('call');
    await owner.setScopes(phone, without('workspace.write'));
    link.reply(first);
    expect((await owner.finished(runId)).calls).toMatchObject([
      { outcome: 'succeeded' },
      { code: 'gate.scope' },
    ]);
  });

  it('is not widened beyond whoever answered', async () => {
    await laptop.attach();
    const kiosk = await owner.newDevice('kiosk', without('workspace.write'));
    const session = await owner.openSession({ mode: 'auto' });
    const run = await owner.say(session, `${QUESTION}\n${LOOK}\n${SAVE}`);
    await answer(kiosk, run);
    expect((await owner.finished(run.id)).calls.slice(1)).toMatchObject([
      { outcome: 'succeeded' },
      { code: 'gate.scope' },
    ]);
  });
});

it('fails only the call whose pattern would take for ever', async () => {
  const inputSchema = { properties: { a: { pattern: '^(?=a)(a+)+$' } } };
  await laptop.attach([tool('look', 'read', { inputSchema })]);
  const evil = call('device.laptop.look', { a: `${'a'.repeat(80)}!` });
  const sessions = [await owner.openSession(), await owner.openSession()];
  const runs = [await owner.submit(sessions[0], evil), await owner.submit(sessions[1], LOOK)];
  expect(await Promise.all(runs.map(outcomeOf))).toMatchObject([
    { code: 'tool.invalid_arguments', error: expect.stringMatching(/did not end/) },
    { outcome: 'succeeded' },
  ]);
});

describe('an approval', () => {
  let link, session;
  beforeEach(async () => {
    link = await laptop.attach();
    session = await owner.openSession();
  });

  it('keeps its first decision, also after its run has finished', async () => {
    const run = await owner.say(session, SAVE);
    const { approvalId } = run.suspension;
    await owner.resolve(approvalId, 'deny', 'not that file');
    expect(await outcomeOf(run.id)).toMatchObject({
      outcome: 'denied',
      code: 'approval.denied',
      error: expect.stringContaining('not that file'),
    });
    await owner.say(session, SAVE);
    expect((await owner.resolve(approvalId, 'deny')).status).toBe(200);
    expect(await owner.resolve(approvalId, 'approve')).toMatchObject(
      problem(409, 'approval_already_resolved'),
    );
    expect(await owner.all('/v1/approvals')).toMatchObject([
      { status: 'denied', reason: 'not that file', callStatus: null },
      { status: 'pending' },
    ]);
    expect(link.calls).toEqual([]);
  });

  it('tells the loser of a race who decided, whichever they chose', async () => {
    const phone = await owner.newDevice('My phone');
    const { approvalId } = (await owner.say(session, SAVE)).suspension;
    const resolvedBy = { kind: 'device', id: phone.id };
    expect((await phone.resolve(approvalId, 'approve', 'first')).body).toMatchObject({
      resolvedBy,
      alreadyResolved: false,
    });
    expect((await owner.resolve(approvalId, 'approve', 'second')).body).toMatchObject({
      resolvedBy,
      alreadyResolved: true,
    });
    expect(await owner.resolve(approvalId, 'deny')).toMatchObject(
      problem(409, 'approval_already_resolved', /already approved by the device "My phone"/),
    );
    expect(await owner.read(`/v1/approvals/${approvalId}`)).toMatchObject({ reason: 'first' });
  });

  it('announces each step of its call, also to a device that only approves', async () => {
    await link.leave();
    await owner.presenceBecomes(laptop, 'offline');
    const watch = await owner.newDevice('watch', ['approval.read', 'approval.resolve']);
    await owner.say(session, `${SAVE}\n${SAVE}`);
    const changes = await EventReader.open(watch, '/v1/changes');
    // This reads the list only after a change, as a client does.
    const seen = { count: 0, all: [] };
    const become = (...statuses) =>
      until(async () => {
        if (changes.frames.length > seen.count) {
          seen.count = changes.frames.length;
          seen.all = await watch.all('/v1/approvals');
        }
        return seen.all.map(({ callStatus }) => callStatus).join() === statuses.join();
      });
    for (const { id } of await watch.all('/v1/approvals')) await watch.resolve(id, 'approve');
    await become('waiting_for_device', 'waiting_for_device');
    link = await laptop.attach(TOOLS, silence);
    await become('running', 'queued');
    link.reply(await link.gets('call'));
    await become('succeeded', 'running');
    link.reply(await link.gets('call', 2), { ok: false, error: 'The disk is full.' });
    await become('succeeded', 'failed');
    expect(seen.all.map(({ callError }) => callError)).toEqual([null, 'The disk is full.']);
  });

  it('is void if its giver is revoked before the call is dispatched', async () => {
    await owner.say(session, `${SAVE}\n${SAVE}`);
    const [first, second] = await owner.all('/v1/approvals?status=pending');
    const thief = await owner.newDevice('stolen phone');
    await thief.resolve(second.id, 'approve');
    await owner.revoke(thief);
    await owner.resolve(first.id, 'approve');
    await link.gets('ack');
    await owner.runBecomes(first.runId, 'WAITING_FOR_APPROVAL');
    expect((await owner.all('/v1/approvals')).map(({ status }) => status)).toEqual([
      'approved',
      'void',
      'pending',
    ]);
    expect(link.calls).toHaveLength(1);
  });

  it('expires into a denial, and the run goes on', async () => {
    const { root } = await Server.start({ limits: { approvalTtlSeconds: 1 } });
    await (await root.newDevice('laptop')).attach();
    const run = await root.finished(await root.submit(await root.openSession(), SAVE));
    expect(run).toMatchObject({
      status: 'COMPLETED',
      calls: [{ outcome: 'denied', code: 'approval.expired' }],
    });
    const [approval] = await root.all('/v1/approvals?status=expired');
    expect(await root.resolve(approval.id, 'approve')).toMatchObject(
      problem(409, 'approval_already_resolved', /expired/),
    );
  });
});
