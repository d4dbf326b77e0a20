import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Client, serveAgent } from '#libs/client';
import { Api, problem } from '../support/api';
import { cleanUp } from '../support/cleanup';
import { examplesIn, inUsersProject } from '../support/manual';
import { Throughline, run } from '../support/processes';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { range, until } from '../support/until';

let server, root, owner, link, session, worker, name;
let count = 0;
beforeAll(async () => {
  server = await Server.start();
  root = server.root;
});
beforeEach(async () => {
  name = `mine-${count++}`;
  await root.publish(name, { engine: 'worker', instructions: 'Be kind.' });
  worker = await newWorker();
  owner = await server.newOwner();
  link = await (await owner.newDevice('laptop')).attach();
  session = await owner.openSession({ agent: name });
});

async function newWorker(agent = name, roles = ['worker']) {
  return new Api(
    server.url,
    (await root.expect(201, 'POST', '/v1/keys', { name: 'w', roles, agent })).token,
  );
}

function claim(by = worker, terms = {}) {
  return until(
    async () =>
      (await by.expect(200, 'POST', '/v1/claims', { waitSeconds: 5, leaseSeconds: 600, ...terms }))
        .claim,
  );
}

const step = ({ id }, body, by = worker) => by.expect(200, 'POST', `/v1/claims/${id}/step`, body);

function serve(agent, options = {}) {
  const stopping = new AbortController();
  const served = serveAgent(new Client(server.url, worker.token), agent, {
    ...options,
    signal: stopping.signal,
  });
  const stop = () => (stopping.abort(), served);
  cleanUp.add(stop);
  return stop;
}

describe('over plain HTTP, a worker', () => {
  it('streams, proposes, asks and finishes, a claim for each step', async () => {
    const reader = await owner.follow(session);
    const runId = await owner.submit(session, 'save it');
    const first = await claim();
    expect(first).toMatchObject({
      runId,
      agent: { name, version: 1, instructions: 'Be kind.' },
      tools: session.tools,
      message: { content: 'save it', trust: 'USER' },
    });
    await worker.expect(202, 'POST', `/v1/claims/${first.id}/draft`, { offset: 0, text: 'Sav' });
    const { messageId } = await reader.sees('message.delta');
    await step(first, {
      text: 'Saving.',
      calls: [{ tool: 'device.laptop.save', arguments: { n: 1 } }],
    });
    expect((await reader.sees('message.added', 2)).data).toMatchObject({
      messageId,
      content: 'Saving.',
    });

    const waiting = await owner.runBecomes(runId, 'WAITING_FOR_APPROVAL');
    expect((await worker.post('/v1/claims')).body).toEqual({ claim: null });
    expect(await worker.resolve(waiting.suspension.approvalId, 'approve')).toMatchObject(
      problem(403, 'forbidden'),
    );
    await owner.approve(waiting);
    const second = await claim();
    expect(second.calls).toMatchObject([
      { outcome: 'succeeded', output: { n: 1 }, trust: 'EXTERNAL_UNTRUSTED' },
    ]);
    await step(second, { ask: 'More?' });

    const { questionId } = (await owner.runBecomes(runId, 'WAITING_FOR_USER')).suspension;
    await owner.expect(202, 'POST', `/v1/runs/${runId}/input`, { questionId, content: 'No' });
    const third = await claim();
    expect(await worker.all(`/v1/claims/${third.id}/history`, 1)).toMatchObject([
      { role: 'user', content: 'save it' },
      { role: 'assistant', content: 'Saving.', calls: second.calls },
      { role: 'assistant', content: '', calls: [{ output: { answer: 'No' } }] },
    ]);
    const last = {
      text: 'Done.',
      usage: { model: 'own', inputTokens: 7, outputTokens: 3, cost: 0.5 },
    };
    await Promise.all(range(3).map(() => worker.post(`/v1/claims/${third.id}/step`, last)));
    expect((await owner.finished(runId)).status).toBe('COMPLETED');
    expect(await owner.all('/v1/usage?by=agent')).toMatchObject([
      { agent: name, inputTokens: 7, cost: 0.5 },
    ]);
    expect(link.calls).toHaveLength(1);
  });

  it('can forge no result, and reaches nothing but its own claim', async () => {
    const runId = await owner.submit(session, 'hello');
    const { id } = await claim();
    const forged = { calls: [{ tool: 'device.laptop.save', outcome: 'succeeded' }] };
    expect(await worker.post(`/v1/claims/${id}/step`, forged)).toMatchObject(
      problem(400, 'invalid_request', /outcome/),
    );
    expect(await worker.get(`/v1/runs/${runId}`)).toMatchObject(problem(403, 'forbidden'));
    for (const other of [await newWorker(), await newWorker('another')])
      expect(await other.get(`/v1/claims/${id}/history`)).toMatchObject(
        problem(409, 'stale_claim'),
      );
    expect(await (await newWorker(name, ['worker', 'owner'])).post('/v1/claims')).toMatchObject(
      problem(403, 'forbidden', /could approve its own calls/),
    );

    await worker.expect(200, 'POST', `/v1/claims/${id}/release`);
    await owner.runBecomes(runId, 'QUEUED');
    expect(
      (await (await newWorker('another')).post('/v1/claims', { waitSeconds: 0.3 })).body,
    ).toEqual({ claim: null });
    expect((await claim()).runId).toBe(runId);
  });

  it('that dies loses its lease to another, and can then write nothing', async () => {
    const runId = await owner.submit(session, 'hello');
    const lapsed = await claim(worker, { leaseSeconds: 1 });
    const rescuer = await newWorker();
    const taken = await claim(rescuer);
    expect(await worker.post(`/v1/claims/${lapsed.id}/step`, { text: 'Late' })).toMatchObject(
      problem(409, 'stale_claim'),
    );
    await step(taken, { text: 'Rescued' }, rescuer);
    await owner.finished(runId);
    expect((await owner.lastMessage(session)).content).toBe('Rescued');
  });
});

describe('serveAgent', () => {
  it('takes each step of many runs once', async () => {
    const steps = [];
    for (const _ of range(2)) {
      serve(async ({ runId, calls, say, history }) => {
        steps.push(`${runId} ${calls.length}`);
        if (calls.length === 0) return { calls: [{ tool: 'device.laptop.look' }] };
        say('You said ');
        return (await history())[0].content;
      });
    }
    const replies = range(6).map(async (n) => {
      const own = await owner.openSession({ agent: name });
      await owner.say(own, `hello ${n}`);
      return (await owner.lastMessage(own)).content;
    });
    expect(await Promise.all(replies)).toEqual(range(6).map((n) => `You said hello ${n}`));
    expect([steps.length, new Set(steps).size]).toEqual([12, 12]);
  });

  it('fails the run with what the agent throws', async () => {
    serve(() => Promise.reject(new Error('Out of ideas')));
    expect((await owner.say(session, 'hello')).failure).toEqual({
      code: 'agent.failed',
      detail: 'Out of ideas',
    });
  });

  it('aborts a step that is cancelled, and hands back one that it cannot finish', async () => {
    const turns = [];
    const stop = serve((turn) => new Promise(() => turns.push(turn)), { leaseSeconds: 600 });
    const cancelled = await owner.submit(session, 'hello');
    await until(() => turns[0]);
    await owner.expect(202, 'POST', `/v1/runs/${cancelled}/cancel`);
    await until(() => turns[0].signal.aborted);

    const runId = await owner.submit(session, 'again');
    await until(() => turns[1]);
    await stop();
    expect((await claim()).runId).toBe(runId);
  });
});

it('fails a run that no worker claims', async () => {
  const { root: lonely } = await Server.start({ limits: { workerWaitSeconds: 1 } });
  await lonely.publish('absent', { engine: 'worker' });
  expect(
    (await lonely.say(await lonely.openSession({ agent: 'absent' }), 'hello')).failure.code,
  ).toBe('agent.unattended');
});

it("runs the manual's agent through an approval, a restart and a device call", async () => {
  const [example] = examplesIn('guides/own-agent.md', 'js');
  expect(example.split('\n').length).toBeLessThan(30);
  await run(
    ['agents', 'publish', 'notes', '--engine', 'worker', '--on-device-offline', 'wait'],
    server.env,
  );
  const { token } = JSON.parse(
    (await run(['keys', 'create', 'notes', '--roles', 'worker', '--json'], server.env)).stdout,
  );
  const script = inUsersProject('notes.mjs', example);
  const start = () =>
    new Throughline([], { THROUGHLINE_URL: server.url, WORKER_TOKEN: token }, { script });
  const shared = scratchFolder();
  await new Throughline(['device', '--name', 'laptop', '--share', shared], server.env).prints(
    /Attached/,
  );

  const agent = start();
  const notes = await root.openSession({ agent: 'notes' });
  const waiting = await root.say(notes, 'Buy milk');
  expect(waiting.status).toBe('WAITING_FOR_APPROVAL');
  await agent.stop('SIGKILL');
  start();
  await server.restart();

  await root.approve(waiting);
  expect(await root.finished(waiting.id)).toMatchObject({
    status: 'COMPLETED',
    calls: [{ outcome: 'succeeded' }],
  });
  expect(readFileSync(path.join(shared, 'note.txt'), 'utf8')).toBe('Buy milk');
  expect((await root.lastMessage(notes)).content).toBe('Saved.');
});

it('gets a message that steers at its next step, and pages through a history that has one', async () => {
  const runId = await owner.submit(session, 'One');
  const first = await claim();
  await owner.steer(session, 'Two');
  await step(first, { text: 'Read one.' });
  const second = await claim();
  expect(second.message.content).toBe('One\n\nTwo');
  const history = await worker.all(`/v1/claims/${second.id}/history`, 1);
  expect(history.map(({ content }) => content)).toEqual(['One', 'Read one.', 'Two']);
  await step(second, { text: 'Read both.' });
  expect((await owner.finished(runId)).status).toBe('COMPLETED');
});
