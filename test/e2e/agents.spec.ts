import { call, problem } from '../support/api';
import { FakeModel } from '../support/fake-model';
import { run } from '../support/processes';
import { scratchFile } from '../support/scratch';
import { Server } from '../support/server';
import { range } from '../support/until';

let model, server, root, owner, link;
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
  link = await (await owner.newDevice('laptop')).attach();
});

async function reply(sender, session, usage = undefined) {
  const runId = await sender.submit(session, 'hello');
  const exchange = await model.next();
  exchange.text('Hi').finish(usage);
  await sender.finished(runId);
  return exchange;
}

describe('an agent', () => {
  it('gets a version for each change, and a session keeps the one that it opened with', async () => {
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
    ['Bad Name', {}, /small letters/],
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
    await root.publish('short', { limits: { stepsPerRun: 2 } });
    const runId = await owner.submit(await owner.openSession({ agent: 'short' }), 'hello');
    for (const n of range(2)) (await model.next()).call('look', { n }).finish();
    expect((await owner.finished(runId)).failure.code).toBe('run.step_limit');
  });

  it('is stopped before it passes its limit of calls', async () => {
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
  await plain.root.say(earlier, '/tools');
  expect((await plain.root.lastMessage(earlier)).content).toContain('conversation.ask_user');
});
