import { HttpAgent } from '@ag-ui/client';
import { AbstractChat, lastAssistantMessageIsCompleteWithApprovalResponses } from 'ai';
import { ChatTransport, Client } from '#libs/client';
import { call, problem, without } from '../support/api';
import { FakeModel } from '../support/fake-model';
import { examplesIn, inUsersProject } from '../support/manual';
import { Throughline } from '../support/processes';
import { Server } from '../support/server';
import { until } from '../support/until';

const ASK = call('conversation.ask_user', { question: 'Which?' });
const SAVE = call('device.laptop.save', { n: 1 });
const DELEGATE = call('delegate.run', { agent: 'direct', task: SAVE });

let model, server, owner, link;
beforeAll(async () => {
  model = await FakeModel.start();
  server = await Server.start({ env: model.env });
});
beforeEach(async () => {
  owner = await server.newOwner();
  link = await (await owner.newDevice('laptop')).attach();
});

describe('the AG-UI client', () => {
  function agUi({ token } = owner, query = '') {
    const headers = { authorization: `Bearer ${token}` };
    const agent = new HttpAgent({
      url: `${server.url}/v1/ag-ui${query}`,
      headers,
      threadId: 'my thread',
    });
    return Object.assign(agent, {
      say(content) {
        agent.addMessage({ id: crypto.randomUUID(), role: 'user', content });
        return agent.runAgent();
      },
      answer: (payload) =>
        agent.runAgent({
          resume: agent.pendingInterrupts.map(({ id }) => ({
            interruptId: id,
            status: 'resolved',
            payload,
          })),
        }),
    });
  }
  const lines = ({ messages }) => messages.map(({ role, content = '' }) => `${role}: ${content}`);

  it('completes a turn with two approvals, and another device sees the same thread', async () => {
    const agent = agUi();
    const asked = agent.say('save twice');
    (await model.next()).text('Saving.').call('save', { n: 1 }).call('save', { n: 2 }).finish();
    await asked;
    expect(agent.pendingInterrupts).toMatchObject([
      { reason: 'tool_call', toolCallId: agent.messages[1].toolCalls[0].id },
      { metadata: { tool: 'device.laptop.save', arguments: { n: 2 } } },
    ]);
    expect(link.calls).toEqual([]);

    const resumed = agent.answer({ approved: true });
    (await model.next()).text('Done', '.').finish();
    await resumed;
    expect(lines(agent)).toEqual([
      'user: save twice',
      'assistant: Saving.',
      'tool: {"outcome":"succeeded","output":{"n":1}}',
      'tool: {"outcome":"succeeded","output":{"n":2}}',
      'assistant: Done.',
    ]);
    const other = agUi(await owner.newDevice('phone'));
    await other.runAgent();
    expect(other.messages).toEqual(agent.messages);
    expect(await owner.all('/v1/sessions')).toHaveLength(1);
  });

  it('joins in the middle of a reply, and ends with its exact text although the model starts over', async () => {
    const first = agUi();
    const leaving = first.say('hello');
    const exchange = (await model.next()).text('Once upon');
    await until(() => first.messages[1]?.content);
    first.abortRun();
    await leaving;

    const second = agUi();
    const joined = second.runAgent();
    await until(() => second.messages[1]?.content === 'Once upon');
    exchange.breakDown('Overloaded');
    (await model.next()).text('Twice').finish();
    await joined;
    expect(lines(second)).toEqual(['user: hello', 'assistant: Twice']);
  });

  it.each([
    ['a question', ASK, { answer: 'This one' }, /This one/],
    ['a denial', SAVE, { approved: false, reason: 'Not now' }, /approval.denied.*Not now/],
    [
      "a child run's approval",
      DELEGATE,
      { approved: true },
      /^delegate.run succeeded.*save succeeded/,
    ],
  ])('resumes after %s, also when it only joined', async (_, message, payload, reply) => {
    await agUi(owner, '?agent=direct').say(message);
    const agent = agUi();
    await agent.runAgent();
    await agent.answer(payload);
    expect(agent.messages.at(-1).content).toMatch(reply);
    expect(agent.pendingInterrupts).toEqual([]);
  });

  it("runs the manual's example", async () => {
    const code = `${examplesIn('guides/front-ends.md', 'js')[0]}\nconsole.log(await converse(...process.argv.slice(2)));`;
    const script = inUsersProject('example.mjs', code);
    const { stdout } = await new Throughline(
      [server.url, owner.token, SAVE],
      {},
      { script },
    ).ended();
    expect(stdout).toBe('device.laptop.save succeeded: {"n":1}\n');
  });

  it("has the person's time zone passed on", async () => {
    const agent = agUi();
    agent.addMessage({ id: 'm', role: 'user', content: 'What time is it?' });
    const running = agent.runAgent({ forwardedProps: { timeZone: 'Asia/Tokyo' } });
    const exchange = await model.next();
    exchange.text('Late').finish();
    await running;
    expect(exchange.beside.present.timeZone).toBe('Asia/Tokyo');
  });

  it('hears of a failed run, also when it joins afterwards', async () => {
    const errors = [];
    const agent = agUi();
    agent.subscribe({ onRunErrorEvent: ({ event }) => void errors.push(event.code) });
    const failing = agent.say('hello');
    (await model.next()).refuse(401, 'Who are you?');
    await failing;
    await agent.runAgent();
    expect(errors).toEqual(['model.failed', 'model.failed']);
  });

  it('needs the same scopes as the other routes', async () => {
    const agent = agUi(owner, '?agent=direct');
    await agent.say(SAVE);
    const input = { threadId: 'my thread', runId: 'r', messages: [] };
    const resume = [
      {
        interruptId: agent.pendingInterrupts[0].id,
        status: 'resolved',
        payload: { approved: true },
      },
    ];
    const kiosk = await owner.newDevice(
      'kiosk',
      without('approval.resolve', 'run.write', 'session.write'),
    );
    for (const more of [
      { resume },
      { threadId: 'new' },
      { messages: [{ id: 'm', role: 'user', content: 'hi' }] },
    ])
      expect(await kiosk.post('/v1/ag-ui', { ...input, ...more })).toMatchObject(
        problem(403, 'forbidden'),
      );
    expect(await (await server.newOwner()).post('/v1/ag-ui', { ...input, resume })).toMatchObject(
      problem(404, 'not_found'),
    );
    expect(link.calls).toEqual([]);
  });
});

describe("the AI SDK's chat client", () => {
  /** What `useChat` wraps, with plain state in place of React's. */
  class Chat extends AbstractChat {
    constructor(settings = {}, messages = [], via = transport(settings)) {
      const state = {
        status: 'ready',
        messages,
        pushMessage: (message) => (state.messages = [...state.messages, message]),
        popMessage: () => (state.messages = state.messages.slice(0, -1)),
        replaceMessage: (n, message) =>
          (state.messages = state.messages.with(n, structuredClone(message))),
        snapshot: (it) => structuredClone(it),
      };
      const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithApprovalResponses;
      super({ id: 'my chat', state, transport: via, sendAutomaticallyWhen });
    }

    get parts() {
      return this.lastMessage.parts.filter(({ type }) => type !== 'step-start');
    }

    async decide(approved, reason = undefined) {
      const { approval } = this.parts.find(({ state }) => state === 'approval-requested');
      await this.addToolApprovalResponse({ id: approval.id, approved, reason });
    }

    ends(pattern) {
      return until(
        () => this.status === 'ready' && pattern.test(this.parts.at(-1).text),
        () => JSON.stringify([this.error?.message, this.parts]),
      );
    }
  }
  const transport = (settings) => new ChatTransport(new Client(server.url, owner.token), settings);

  it('completes a turn with an approval', async () => {
    const chat = new Chat();
    const asked = chat.sendMessage({ text: 'save it' });
    (await model.next()).text('Saving.').call('save', { n: 1 }).finish();
    await asked;
    expect(link.calls).toEqual([]);
    await chat.decide(true);
    (await model.next()).text('Done', '.').finish();
    await chat.ends(/Done\./);
    expect(chat.messages).toHaveLength(2);
    expect(chat.parts).toMatchObject([
      { text: 'Saving.' },
      { toolName: 'device.laptop.save', state: 'output-available', output: { n: 1 } },
      { text: 'Done.' },
    ]);
  });

  it('resumes after a reload, at an approval and in the middle of a reply', async () => {
    const reloaded = async () => new Chat({}, await transport().history('my chat'));
    await (await reloaded()).resumeStream();
    expect(await owner.all('/v1/sessions')).toEqual([]);
    const asked = new Chat().sendMessage({ text: 'save it' });
    (await model.next()).text('Saving.').call('save', {}).finish();
    await asked;

    const second = await reloaded();
    await second.resumeStream();
    await second.decide(false, 'Not now');
    const exchange = (await model.next()).text('As you');
    const third = await reloaded();
    const resumed = third.resumeStream();
    await until(() => third.parts.at(-1)?.text === 'As you');
    exchange.text(' wish.').finish();
    await resumed;
    await second.ends(/wish/);
    for (const chat of [second, third]) {
      expect(chat.messages).toHaveLength(2);
      expect(chat.parts).toMatchObject([
        { text: 'Saving.' },
        { state: 'output-denied' },
        { text: 'As you wish.' },
      ]);
    }
  });

  it('hands in an approval although a later call waits behind it', async () => {
    const chat = new Chat({ agent: 'direct' });
    await chat.sendMessage({ text: `${SAVE}\n${call('device.laptop.look')}` });
    await chat.decide(true);
    await chat.ends(/look succeeded/);
    expect(chat.parts.map(({ state }) => state)).toEqual([
      'output-available',
      'output-available',
      'done',
    ]);
  });

  it('resumes a run that was steered elsewhere, and shows its reply once', async () => {
    const asked = new Chat().sendMessage({ text: 'save it' });
    (await model.next()).text('Saving.').call('save', {}).finish();
    await asked;
    await owner.steer((await owner.all('/v1/sessions'))[0], 'quickly');
    const chat = new Chat({}, await transport().history('my chat'));
    await chat.resumeStream();
    expect(chat.messages.map(({ role }) => role)).toEqual(['user', 'user', 'assistant']);
  });

  it('shows a reply that ended between reading the history and resuming', async () => {
    const sent = new Chat().sendMessage({ text: 'hello' });
    const exchange = await model.next();
    const via = transport();
    const chat = new Chat({}, await via.history('my chat'), via);
    exchange.text('Hi').finish();
    await sent;
    await chat.resumeStream();
    expect(chat.parts).toMatchObject([{ text: 'Hi' }]);
  });

  it('answers a question', async () => {
    const chat = new Chat({ agent: 'direct' });
    await chat.sendMessage({ text: ASK });
    await chat.addToolOutput({ toolCallId: chat.parts[0].toolCallId, output: 'This one' });
    await chat.sendMessage();
    await chat.ends(/This one/);
  });

  it("decides a child run's approval", async () => {
    const chat = new Chat({ agent: 'direct' });
    await chat.sendMessage({ text: DELEGATE });
    await chat.decide(true);
    await chat.ends(/^delegate.run succeeded.*save succeeded/);
  });

  it('cancels the run when it is stopped, and reports one that fails', async () => {
    const chat = new Chat();
    const stopped = chat.sendMessage({ text: 'hello' });
    const exchange = await model.next();
    await chat.stop();
    await Promise.all([stopped, until(() => exchange.closed)]);

    const failing = chat.sendMessage({ text: 'again' });
    (await model.next()).refuse(401, 'Who are you?');
    await failing;
    expect(chat.error.message).toMatch(/Who are you.*model.failed/);
  });
});

it('lets no other origin in by default', async () => {
  const { headers } = await owner.get('/v1/me', { origin: 'http://127.0.0.1:1' });
  expect(headers.has('access-control-allow-origin')).toBe(false);
});
