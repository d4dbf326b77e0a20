import { call, problem, without } from '../support/api';
import { run } from '../support/processes';
import { Server } from '../support/server';
import { range } from '../support/until';

const ASK = call('conversation.ask_user', { question: 'Which one?' });
let server, owner, session;
beforeAll(async () => (server = await Server.start()));
beforeEach(async () => {
  owner = await server.newOwner();
  session = await owner.openSession();
});

const messages = () => `/v1/sessions/${session.id}/messages`;

it('has one active run, whoever races for it', async () => {
  const answers = await Promise.all(range(10).map(() => owner.post(messages(), { content: ASK })));
  const [accepted, ...refused] = answers.sort((a, b) => a.status - b.status);
  for (const answer of refused) expect(answer).toMatchObject(problem(409, 'active_run_exists'));
  expect((await owner.read(`/v1/sessions/${session.id}`)).activeRunId).toBe(accepted.body.runId);
});

it('records who sent each message, with what trust, and stamps the run', async () => {
  const phone = await owner.newDevice('phone', ['run.write', 'run.read']);
  const run = await phone.say(session, 'First line\nsecond line');
  expect(run).toMatchObject({
    status: 'COMPLETED',
    scopes: ['run.read', 'run.write'],
    origin: { id: phone.id },
  });
  expect(await owner.all(messages(), 1)).toMatchObject([
    { role: 'user', trust: 'USER', origin: { kind: 'device', id: phone.id }, runId: run.id },
    { role: 'assistant', content: expect.stringContaining('THROUGHLINE_MODEL'), runId: run.id },
  ]);
  expect(await owner.read(`/v1/sessions/${session.id}`)).toMatchObject({
    title: 'First line',
    agent: 'default',
    activeRunId: null,
    tainted: false,
  });
});

it('is tainted for good by a message of lower trust, and says by which', async () => {
  await owner.say(session, 'forwarded mail', 'EXTERNAL_UNTRUSTED');
  await owner.say(session, 'hello');
  const [{ id: sourceId }] = await owner.all(messages());
  expect(await owner.read(`/v1/sessions/${session.id}`)).toMatchObject({
    tainted: true,
    taint: { trust: 'EXTERNAL_UNTRUSTED', sourceId },
  });
});

describe('an idempotency key', () => {
  const keyed = { 'idempotency-key': 'once' };

  it('opens one session, and a repeat gets the tools of the first answer', async () => {
    const answers = await Promise.all(
      range(5).map(() => owner.post('/v1/sessions', { title: 'a' }, keyed)),
    );
    await (await owner.newDevice('laptop')).attach();
    answers.push(await owner.post('/v1/sessions', { title: 'a' }, keyed));
    for (const answer of answers)
      expect([answer.status, answer.body]).toEqual([201, answers[0].body]);
    expect(await owner.post('/v1/sessions', { title: 'b' }, keyed)).toMatchObject(
      problem(409, 'idempotency_key_reused'),
    );
    expect(await owner.all('/v1/sessions')).toHaveLength(2);
  });

  it('starts one run, and belongs to the credential that used it', async () => {
    const answers = await Promise.all(
      range(5).map(() => owner.post(messages(), { content: 'a' }, keyed)),
    );
    for (const answer of answers)
      expect([answer.status, answer.body]).toEqual([202, answers[0].body]);
    await owner.finished(answers[0].body.runId);
    expect(await owner.post(messages(), { content: 'b' }, keyed)).toMatchObject(
      problem(409, 'idempotency_key_reused'),
    );
    const phone = await owner.newDevice('phone');
    expect((await phone.post(messages(), { content: 'b' }, keyed)).status).toBe(202);
  });
});

describe('a question', () => {
  it('is answered from any device, once', async () => {
    const run = await owner.say(session, ASK);
    expect(run).toMatchObject({
      status: 'WAITING_FOR_USER',
      suspension: { kind: 'USER', question: 'Which one?' },
    });
    const phone = await owner.newDevice('phone', ['run.write']);
    const answer = (questionId) =>
      phone.post(`/v1/runs/${run.id}/input`, { questionId, content: 'the blue one' });
    expect(await answer('other')).toMatchObject(problem(404, 'not_found', /question/));
    expect((await answer(run.suspension.questionId)).status).toBe(202);
    expect((await owner.finished(run.id)).calls).toMatchObject([
      { outcome: 'succeeded', output: { answer: 'the blue one' }, trust: 'USER' },
    ]);
    expect(await answer(run.suspension.questionId)).toMatchObject(
      problem(409, 'question_already_answered'),
    );
  });

  it('narrows the run to what the one who answered holds', async () => {
    const link = await (await owner.newDevice('laptop')).attach();
    const run = await owner.say(
      await owner.openSession({ mode: 'bypass' }),
      `${ASK}\n${call('device.laptop.save')}`,
    );
    const kiosk = await owner.newDevice('kiosk', without('workspace.write'));
    await kiosk.expect(202, 'POST', `/v1/runs/${run.id}/input`, {
      questionId: run.suspension.questionId,
      content: 'go',
    });
    expect((await owner.finished(run.id)).calls[1]).toMatchObject({
      outcome: 'denied',
      code: 'gate.scope',
    });
    expect(link.calls).toEqual([]);
  });
});

it('cancels a waiting run, which frees the session and changes no finished run', async () => {
  const waiting = await owner.say(session, ASK);
  await owner.expect(202, 'POST', `/v1/runs/${waiting.id}/cancel`);
  expect(await owner.read(`/v1/runs/${waiting.id}`)).toMatchObject({
    status: 'CANCELLED',
    suspension: null,
    calls: [{ outcome: 'cancelled' }],
  });
  const finished = await owner.say(session, 'hello');
  const next = await owner.say(session, ASK);
  await owner.expect(202, 'POST', `/v1/runs/${finished.id}/cancel`);
  expect(await owner.read(`/v1/runs/${finished.id}`)).toEqual(finished);
  expect(await owner.read(`/v1/runs/${next.id}`)).toEqual(next);
});

it("cancels a revoked device's runs, and nobody else's", async () => {
  const phone = await owner.newDevice('phone');
  const [lost, kept] = [
    await phone.say(session, ASK),
    await owner.say(await phone.openSession(), ASK),
  ];
  await owner.revoke(phone);
  await owner.runBecomes(lost.id, 'CANCELLED');
  expect((await owner.read(`/v1/runs/${kept.id}`)).status).toBe('WAITING_FOR_USER');
});

it('lists what was just written, newest first, in pages', async () => {
  const opened = [session.id];
  for (const n of range(20)) {
    opened.unshift((await owner.openSession({ title: String(n) })).id);
    expect((await owner.read('/v1/sessions?limit=1')).items[0].id).toBe(opened[0]);
  }
  expect((await owner.all('/v1/sessions', 7)).map(({ id }) => id)).toEqual(opened);
  expect((await owner.read('/v1/sessions?limit=21')).nextCursor).toBeNull();
});

describe('the lists of runs and approvals', () => {
  const SAVE = call('device.laptop.save');
  const idsIn = async (list, api = owner) => (await api.all(`/v1/${list}`, 1)).map(({ id }) => id);
  let other, denied, cancelled, waiting;
  beforeEach(async () => {
    await (await owner.newDevice('laptop')).attach();
    [session, other] = [await owner.openSession(), await owner.openSession()];
    denied = await owner.say(session, SAVE);
    await owner.resolve(denied.suspension.approvalId, 'deny');
    await owner.finished(denied.id);
    cancelled = await owner.say(other, SAVE);
    await owner.post(`/v1/runs/${cancelled.id}/cancel`);
    waiting = await owner.say(session, SAVE);
  });

  it('take a session, a status and an order, and forget what is erased', async () => {
    expect(await owner.all('/v1/runs')).toMatchObject([
      {
        id: waiting.id,
        revision: waiting.revision,
        origin: waiting.origin,
        waitsFor: 'APPROVAL',
        endedAt: null,
      },
      { id: cancelled.id, status: 'CANCELLED', waitsFor: null },
      { id: denied.id, status: 'COMPLETED', endedAt: expect.any(String) },
    ]);
    const here = `sessionId=${session.id}`;
    expect(await idsIn(`runs?${here}&order=oldest`)).toEqual([denied.id, waiting.id]);
    expect(await idsIn(`runs?${here}&status=WAITING_FOR_APPROVAL`)).toEqual([waiting.id]);
    expect(await idsIn(`runs?${here}&status=CANCELLED`)).toEqual([]);

    const [first, second, third] = [denied, cancelled, waiting].map(
      (it) => it.suspension.approvalId,
    );
    expect(await idsIn('approvals')).toEqual([first, second, third]);
    expect(await idsIn(`approvals?${here}&order=newest`)).toEqual([third, first]);
    expect(await idsIn(`approvals?${here}&status=denied`)).toEqual([first]);

    const stranger = await server.newOwner();
    for (const list of ['runs', 'approvals'])
      expect(await idsIn(`${list}?${here}`, stranger)).toEqual([]);
    await owner.expect(204, 'DELETE', `/v1/sessions/${other.id}`);
    expect(await idsIn('runs')).toEqual([waiting.id, denied.id]);
  });

  it('keep their place while runs change and begin, and refuse a cursor of the other order', async () => {
    const { nextCursor: cursor } = await owner.read('/v1/runs?limit=1');
    await owner.approve(waiting);
    await owner.say(other, 'Hello');
    const { items } = await owner.read(`/v1/runs?cursor=${cursor}`);
    expect(items.map(({ id }) => id)).toEqual([cancelled.id, denied.id]);
    expect(await owner.get(`/v1/runs?order=oldest&cursor=${cursor}`)).toMatchObject(
      problem(400, 'invalid_request', /cursor/),
    );
  });

  it('show a shared device only its own sessions', async () => {
    const tablet = await owner.newDevice('tablet', undefined, { shared: true });
    const own = await tablet.say(await tablet.openSession(), SAVE);
    expect(await idsIn('runs', tablet)).toEqual([own.id]);
    expect(await idsIn('approvals', tablet)).toEqual([own.suspension.approvalId]);
    expect(await tablet.get(`/v1/runs?sessionId=${session.id}`)).toMatchObject(
      problem(404, 'not_found'),
    );
  });

  it('are offered by the command', async () => {
    const env = { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: owner.token };
    const printed = async (...args) => (await run(args, env)).stdout;
    const listed = async (...args) =>
      JSON.parse(await printed(...args, '--json')).map(({ id }) => id);
    expect(await listed('runs', '--session', session.id, '--order', 'oldest')).toEqual([
      denied.id,
      waiting.id,
    ]);
    expect(await listed('runs', '--status', 'cancelled')).toEqual([cancelled.id]);
    expect(await listed('approvals', '--session', other.id, '--all')).toEqual([
      cancelled.suspension.approvalId,
    ]);
    expect(await printed('runs', 'show', waiting.id)).toContain(waiting.suspension.approvalId);
    expect(await printed('runs', 'cancel', waiting.id)).toBe('The run is cancelled.\n');
  });
});
