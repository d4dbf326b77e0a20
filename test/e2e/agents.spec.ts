import { Api, call, problem } from '../support/api';
import { FakeModel } from '../support/fake-model';
import { run } from '../support/processes';
import { scratchFile } from '../support/scratch';
import { Server } from '../support/server';
import { range, until } from '../support/until';

let model, server, root, owner;
beforeAll(async () => {
  model = await FakeModel.start();
  server = await Server.start({
    env: model.env,
    config: {
      models: { 'compatible/test/model': { price: { input: 1000, output: 1000 } } },
      budget: { dailyTokens: 1_000_000 },
      policy: { modes: ['ask', 'auto'], levels: ['public', 'secret'] },
    },
  });
  root = server.root;
});
beforeEach(async () => {
  owner = await server.newOwner();
});

const attachLaptop = async () => (await owner.newDevice('laptop')).attach();

async function reply(sender, session, usage = undefined) {
  const runId = await sender.submit(session, 'hello');
  const exchange = await model.next();
  exchange.text('Hi').finish(usage);
  await sender.finished(runId);
  return exchange;
}

describe('an agent', () => {
  it('gets a version for each change, and a session keeps the one that it opened with', async () => {
    await attachLaptop();
    const first = {
      instructions: 'Be a pirate.',
      tools: ['*.look'],
      mode: 'auto',
      onDeviceOffline: 'wait',
    };
    expect(await root.publish('crew', first)).toMatchObject({
      ...first,
      version: 1,
      model: 'compatible/test/model',
    });
    expect((await root.publish('crew', first)).version).toBe(1);
    const session = await owner.openSession({ agent: 'crew' });
    expect(session).toMatchObject({
      mode: 'auto',
      onDeviceOffline: 'wait',
      tools: [{ name: 'device.laptop.look' }],
    });

    await root.publish('crew', { instructions: 'Be a poet.' });
    const earlier = await reply(owner, session);
    const later = await reply(owner, await owner.openSession({ agent: 'crew' }));
    expect([earlier, later].map(({ body }) => body.messages[0].content.split('\n')[0])).toEqual([
      'Be a pirate.',
      'Be a poet.',
    ]);
    expect(earlier.toolNames).toEqual(['device__laptop__look']);
    expect(await owner.read('/v1/agents/crew?version=1')).toMatchObject(first);
    expect(await owner.all('/v1/agents')).toContainEqual(await owner.read('/v1/agents/crew'));
  });

  it.each([
    ['Bad Name', {}, /lower-case letters/],
    ['a', { model: 'anthropic/x' }, /no ANTHROPIC_API_KEY/],
    ['a', { model: 'opnai/x' }, /Did you mean openai/],
    ['a', { engine: 'worker', model: 'compatible/x' }, /no meaning/],
    ['a', { tools: ['shell'] }, /^tools can match no tool/],
    ['a', { clearance: { level: 'top' } }, /clearance.level names top/],
    ['a', { mode: 'bypass' }, /forbidden by the policy/],
    ['a', { limits: { stepsPerRun: 0 } }, /^limits.stepsPerRun must be at least 1/],
    ['a', { limits: { stepPerRun: 1 } }, /Did you mean stepsPerRun/],
  ])('%s is refused with %j', async (name, body, detail) => {
    expect(await root.put(`/v1/agents/${name}`, body)).toMatchObject(
      problem(400, 'invalid_request', detail),
    );
  });

  it('is published and amended from the command line', async () => {
    const file = scratchFile('brief.txt', '\ufeffFirst line\r\nSecond');
    await run(
      ['agents', 'publish', 'cli', '--instructions-file', file, '--tools', '*.look, *.save'],
      server.env,
    );
    const amended = await run(
      ['agents', 'publish', 'cli', '--steps-per-run', '3', '--level', 'secret', '--json'],
      server.env,
    );
    expect(JSON.parse(amended.stdout)).toMatchObject({
      version: 2,
      instructions: 'First line\nSecond',
      tools: ['*.look', '*.save'],
      clearance: { level: 'secret' },
      limits: { stepsPerRun: 3 },
    });
    expect((await run(['agents'], server.env)).stdout).toMatch(/cli +2 +compatible\/test\/model/);
  });

  it('is stopped at its limit of steps', async () => {
    await attachLaptop();
    await root.publish('short', { limits: { stepsPerRun: 2 } });
    const runId = await owner.submit(await owner.openSession({ agent: 'short' }), 'hello');
    for (const n of range(2)) (await model.next()).call('look', { n }).finish();
    expect((await owner.finished(runId)).failure.code).toBe('run.step_limit');
  });

  it('is stopped before it passes its limit of calls', async () => {
    const link = await attachLaptop();
    await root.publish('few', { engine: 'direct', limits: { toolCallsPerRun: 2 } });
    const session = await owner.openSession({ agent: 'few' });
    const looks = (n) =>
      range(n)
        .map(() => call('device.laptop.look'))
        .join('\n');
    expect((await owner.say(session, looks(3))).failure.code).toBe('run.tool_call_limit');
    expect(link.calls).toEqual([]);
    expect((await owner.say(session, looks(2))).status).toBe('COMPLETED');
  });
});

describe('the ledger', () => {
  it('sums the use of all devices, and shows each principal only its own', async () => {
    const phone = await owner.newDevice('phone');
    const session = await owner.openSession();
    await reply(owner, session, { input: 100, output: 1 });
    await reply(phone, session, { input: 200, output: 2 });
    await reply(phone, await phone.openSession(), { input: 300, output: 3 });

    expect(await owner.all('/v1/usage?by=device', 1)).toMatchObject([
      { deviceId: phone.id, requests: 2, inputTokens: 500, outputTokens: 5, cost: 0.505 },
      { deviceId: null, requests: 1, inputTokens: 100 },
    ]);
    const theirs = `/v1/usage?by=agent&principalId=${owner.principalId}`;
    expect(await root.all(theirs)).toMatchObject([{ agent: 'default', inputTokens: 600 }]);
    expect(await owner.all('/v1/usage?by=day&to=2020-01-01')).toEqual([]);
    const stranger = await server.newOwner();
    expect(await stranger.all('/v1/usage?by=')).toMatchObject([{ requests: 0, cost: 0 }]);
    expect(await stranger.get(theirs)).toMatchObject(problem(404, 'not_found'));
    expect(await owner.get('/v1/usage?from=today')).toMatchObject(
      problem(400, 'invalid_request', /^from must be a day/),
    );
    const table = await run(['usage', '--principal', owner.principalId], server.env);
    expect(table.stdout).toMatch(/default +3 +600 +0 +6 +0.6060/);
  });

  it.each([
    [['--tokens', '150'], /220 of 150 tokens/],
    [['--cost', '0.15'], /0.22 of 0.15/],
  ])('holds a budget of %j across devices, also within a run', async (flags, detail) => {
    await attachLaptop();
    const budget = (...more) =>
      run(['budget', '--principal', owner.principalId, ...more], server.env);
    await budget(...flags);
    await reply(owner, await owner.openSession());
    const phone = await owner.newDevice('phone');
    const session = await phone.openSession();
    const runId = await phone.submit(session, 'hello');
    (await model.next()).call('look', {}).finish();
    expect((await phone.finished(runId)).failure).toEqual({
      code: 'run.budget_exceeded',
      detail: expect.stringMatching(detail),
    });
    expect(model.waiting).toEqual([]);

    expect((await budget('--reset')).stdout).toMatch(/tokens +220 of 1000000/);
    await reply(phone, session);
  });
});

it("changes the default agent's model with the configuration, and keeps what an admin set", async () => {
  const plain = await Server.start();
  const earlier = await plain.root.openSession();
  await plain.root.publish('default', { engine: 'direct', mode: 'auto' });
  await plain.restart();
  expect((await plain.root.read('/v1/agents/default')).version).toBe(2);

  Object.assign(plain.env, model.env);
  await plain.restart();
  expect(await plain.root.read('/v1/agents/default')).toMatchObject({
    version: 3,
    engine: 'model',
    mode: 'auto',
  });
  expect(await run(['budget', '--cost', '1'], plain.env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('compatible/test/model, which has no price'),
  });
  await plain.root.say(earlier, '/tools');
  expect((await plain.root.lastMessage(earlier)).content).toContain('conversation.ask_user');
});

describe('a budget', () => {
  const setBudget = (budget) =>
    root.expect(200, 'PUT', `/v1/principals/${owner.principalId}/budget`, budget);
  const spentTokens = async () =>
    (await owner.read(`/v1/principals/${owner.principalId}/budget`)).spentTokens;
  const reservations = () =>
    server.query('select holder from throughline.reservations where principal_id = $1', [
      owner.principalId,
    ]);
  const submitAll = async (count, agent = undefined) => {
    const sessions = await Promise.all(range(count).map(() => owner.openSession({ agent })));
    return Promise.all(sessions.map((session) => owner.submit(session, 'hello')));
  };
  const endingsOf = async (runIds) =>
    (await Promise.all(runIds.map((id) => owner.finished(id))))
      .map(({ status, failure }) => failure?.code ?? status)
      .sort();
  const times = (count, ending) => Array(count).fill(ending);

  it('holds for 12 runs at once on two nodes, and fails none while some of it is left', async () => {
    const peer = await server.peer('worker');
    await setBudget({ dailyTokens: 400 });
    const runIds = await submitAll(12);
    await until(async () => (await reservations()).length === 12);
    for (const _ of range(4)) (await model.next()).text('Hi').finish();
    expect(await endingsOf(runIds)).toEqual([
      ...times(4, 'COMPLETED'),
      ...times(8, 'run.budget_exceeded'),
    ]);
    expect([await spentTokens(), model.waiting, await reservations()]).toEqual([440, [], []]);
    await peer.process.stop();
  });

  it('lets requests run side by side while it has room, and reserves nothing if there is none', async () => {
    for (const [dailyTokens, reserved] of [
      [1_000_000, 3],
      [null, 0],
    ]) {
      await setBudget({ dailyTokens });
      const runIds = await submitAll(3);
      await until(() => model.waiting.length === 3);
      expect(await reservations()).toHaveLength(reserved);
      for (const exchange of model.waiting.splice(0)) exchange.text('Hi').finish();
      expect(await endingsOf(runIds)).toEqual(times(3, 'COMPLETED'));
    }
  });

  it('holds for the steps of an outside agent', async () => {
    await root.publish('outside', { engine: 'worker' });
    const key = await root.expect(201, 'POST', '/v1/keys', {
      name: 'w',
      roles: ['worker'],
      agent: 'outside',
    });
    const worker = new Api(server.url, key.token);
    const claim = async () =>
      (await worker.expect(200, 'POST', '/v1/claims', { waitSeconds: 0 })).claim;
    await setBudget({ dailyTokens: 1000, dailyCost: 1 });
    const runIds = await submitAll(3, 'outside');
    for (const _ of range(2)) {
      const path = `/v1/claims/${(await until(claim)).id}/step`;
      expect(await claim()).toBeNull();
      const usage = { inputTokens: 500, outputTokens: 100 };
      expect(await worker.post(path, { text: 'Hi', usage })).toMatchObject(
        problem(400, 'invalid_request', /needs usage.cost/),
      );
      await worker.expect(200, 'POST', path, { text: 'Hi', usage: { ...usage, cost: 0 } });
    }
    expect(await claim()).toBeNull();
    expect(await endingsOf(runIds)).toEqual(['COMPLETED', 'COMPLETED', 'run.budget_exceeded']);
  });

  it('of cost refuses a model without a price', async () => {
    await root.publish('unpriced', { model: 'compatible/other' });
    await setBudget({ dailyCost: 1 });
    expect(await endingsOf(await submitAll(1, 'unpriced'))).toEqual(['model.no_price']);
    expect(model.waiting).toEqual([]);
  });

  // This test comes last, since a server that it restarts ends with it.
  it('is not held by a cancelled run or a killed node, whose requests count once', async () => {
    const unlimited = await server.newOwner();
    await root.put(`/v1/principals/${unlimited.principalId}/budget`, { dailyTokens: null });
    const other = await unlimited.submit(await unlimited.openSession(), 'hello');
    await model.next();
    await setBudget({ dailyTokens: 30_000 });
    const [first] = await submitAll(1);
    await model.next();
    const [waiting] = await submitAll(1);
    await until(async () => (await reservations()).length === 2);
    await owner.post(`/v1/runs/${waiting}/cancel`);
    await until(async () => (await reservations()).length === 1);
    await server.restart('SIGKILL');
    for (const _ of range(2)) (await model.next()).text('Hi').finish();
    expect(await endingsOf([first])).toEqual(['COMPLETED']);
    await unlimited.finished(other);
    await until(async () => (await server.query('select from throughline.requests')).length === 0);
    for (const api of [owner, unlimited]) {
      const [{ requests, inputTokens }] = await until(async () => {
        const total = await api.all('/v1/usage?by=');
        return total[0].requests > 1 && total;
      });
      expect([requests, inputTokens > 200]).toEqual([2, true]);
      expect((await api.read(`/v1/principals/${api.principalId}/budget`)).spentTokens).toBe(
        inputTokens + 10,
      );
    }
  });
});
