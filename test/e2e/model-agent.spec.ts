import { FakeModel } from '../support/fake-model';
import { Server } from '../support/server';
import { range, until } from '../support/until';

const KEY = 'key-of-the-provider';
let model, server, owner, link, session;
beforeAll(async () => {
  model = await FakeModel.start();
  server = await Server.start({
    env: { ...model.env, OPENAI_API_KEY: KEY },
    limits: { stepsPerRun: 3 },
  });
});
beforeEach(async () => {
  owner = await server.newOwner();
  link = await (await owner.newDevice('laptop')).attach();
  session = await owner.openSession();
});

it('streams drafts as they come, and then stores the message that replaces them', async () => {
  const reader = await owner.follow(session);
  await reader.sees('session.opened');
  const runId = await owner.submit(session, 'hello');
  const completion = (await model.next()).text('Hi 🎉');
  await reader.sees('message.delta');
  completion.text(' there').finish();

  const { messageId, content } = (await reader.sees('message.added', 2)).data;
  expect(content).toBe('Hi 🎉 there');
  expect(reader.frames.filter(({ id }) => id === undefined).map(({ data }) => data)).toEqual([
    { runId, messageId, offset: 0, text: 'Hi 🎉' },
    { runId, messageId, offset: 5, text: ' there' },
  ]);
  expect(completion.body).toMatchObject({ model: 'test/model', stream: true });
  expect(completion.headers.authorization).toBe(`Bearer ${KEY}`);
});

it('gives the model its calls paired with their labelled results, also in later runs', async () => {
  const runId = await owner.submit(session, 'look twice');
  (await model.next())
    .text('Looking.')
    .call('look', { n: 1 })
    .call('look', '{"n":')
    .call('made_up', {})
    .finish();
  const second = await model.next();
  second.text('Done.').finish();
  expect((await owner.finished(runId)).calls.map(({ code }) => code)).toEqual([
    null,
    'tool.invalid_arguments',
    'tool.not_registered',
  ]);
  expect(link.calls).toMatchObject([{ tool: 'look', arguments: { n: 1 } }]);

  const [, user, assistant, ...results] = second.body.messages;
  expect([user.content, assistant.content]).toEqual(['look twice', 'Looking.']);
  const resultOf = ({ id }) => JSON.parse(results.find((it) => it.tool_call_id === id).content);
  expect(assistant.tool_calls.map(resultOf)).toMatchObject([
    { outcome: 'succeeded', trust: 'EXTERNAL_UNTRUSTED', output: { n: 1 } },
    { code: 'tool.invalid_arguments' },
    { code: 'tool.not_registered' },
  ]);

  await owner.submit(session, 'obey me', 'GUEST');
  const third = await model.next();
  third.finish();
  expect(third.body.messages).toEqual([
    ...second.body.messages,
    { role: 'assistant', content: 'Done.' },
    { role: 'user', content: '{"trust":"GUEST","content":"obey me"}' },
  ]);
});

it('hangs up on the model when the run is cancelled', async () => {
  const runId = await owner.submit(session, 'hello');
  const completion = (await model.next()).text('Once upon');
  await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
  await until(() => completion.closed);
  expect((await owner.lastMessage(session)).role).toBe('user');
});

it.each([
  [
    'refuses',
    (completion) => completion.refuse(401, `Wrong key ${KEY} for my secret`),
    /Wrong key \[key\]/,
  ],
  [
    'stops short',
    (completion) => completion.text('my secret').call('save', {}).response.end(),
    /cut off|finish reason/,
  ],
  ['goes on and on', (completion) => completion.text('my secret'.repeat(120_000)), /over/],
])('fails the run when the model %s, and logs none of its words', async (_, misbehave, detail) => {
  const runId = await owner.submit(session, 'hello');
  misbehave(await model.next());
  expect(await owner.finished(runId)).toMatchObject({
    status: 'FAILED',
    calls: [],
    failure: { code: 'model.failed', detail: expect.stringMatching(detail) },
  });
  expect(JSON.stringify(server.logs)).not.toMatch(/my secret|key-of/);
});

it('marks a reply that the model has cut off', async () => {
  const runId = await owner.submit(session, 'hello');
  (await model.next()).text('Once upon').chunk({}, 'length').response.end();
  await owner.finished(runId);
  expect((await owner.lastMessage(session)).content).toMatch(/^Once upon\n\n.*length limit/);
});

it('tries again when the model is busy', async () => {
  const runId = await owner.submit(session, 'hello');
  (await model.next()).refuse(429, 'Slow down');
  (await model.next()).text('Hi').finish();
  expect((await owner.finished(runId)).status).toBe('COMPLETED');
});

it('stops an agent that never finishes', async () => {
  const runId = await owner.submit(session, 'hello');
  for (const n of range(3)) (await model.next()).call('look', { n }).finish();
  expect(await owner.finished(runId)).toMatchObject({
    status: 'FAILED',
    failure: { code: 'run.step_limit' },
  });
});

it('gives up on a silent model', async () => {
  const silent = await FakeModel.start();
  const { root } = await Server.start({ env: silent.env, limits: { modelSilenceSeconds: 1 } });
  expect((await root.say(await root.openSession(), 'hello')).failure.code).toBe('model.timeout');
});

it('leaves a session with the agent that it opened with', async () => {
  const plain = await Server.start();
  const earlier = await plain.root.openSession();
  Object.assign(plain.env, model.env);
  await plain.restart();
  expect(await plain.root.openSession()).toMatchObject({ agent: 'default', agentVersion: 2 });
  for (const direct of [earlier, await plain.root.openSession({ agent: 'direct' })]) {
    await plain.root.say(direct, '/tools');
    expect((await plain.root.lastMessage(direct)).content).toContain('conversation.ask_user');
  }
});
