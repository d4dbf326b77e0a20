// One contract for every provider, on stand-ins that refuse what the real services refuse.
import { photo } from '../support/documents';
import { tool } from '../support/fake-device';
import { SERVICES } from '../support/fake-model';
import { attach, keyOf, openWith, startWithModels } from '../support/models/deployment';
import { THOUGHT } from '../support/models/exchange';
import { AWKWARD_TOOLS } from '../support/models/tools';
import { range, until } from '../support/until';

const NAMES = Object.keys(SERVICES).filter((name) => name !== 'hidden-ollama');
/** The other services use the SDK of `compatible`. They differ in reasoning, rules for a history, and errors. */
const APIS = NAMES.filter((name) => SERVICES[name].api === name);
const PRICE = { input: 2, cachedInput: 0.5, output: 10 };

let model, server, owner, link, session, large, screenshot;
beforeAll(async () => {
  large = await photo({ width: 2400, height: 200 });
  screenshot = (await photo({ width: 90, height: 60 })).toString('base64');
  ({ model, server } = await startWithModels({
    models: Object.fromEntries(
      NAMES.flatMap((name) => [
        [`${name}/big`, { price: PRICE }],
        [`${name}/small`, { contextTokens: 5000, outputTokens: 500 }],
      ]),
    ),
    limits: { modelAttempts: 2, promptOutputBytes: 1_000_000 },
  }));
});
afterEach(() => {
  model.answer = undefined;
  expect([model.waiting.splice(0), model.refusals.splice(0)]).toEqual([[], []]);
});

/** Answers the next request with a text, and waits for the run to complete. */
async function conclude(runId) {
  const exchange = await model.next();
  exchange.text('Right').finish();
  expect((await owner.finished(runId)).status).toBe('COMPLETED');
  return exchange;
}

async function begin(name) {
  owner = await server.newOwner();
  session = await openWith(server, owner, `${name}/big`);
}

async function beginWithLaptop(name, size = 'big') {
  owner = await server.newOwner();
  const tools = [tool('look', 'read'), tool('save', 'write'), tool('shoot', 'read')];
  link = await (
    await owner.newDevice('laptop')
  ).attach(tools, (call) => {
    const image = { type: 'image', mimeType: 'image/jpeg', data: screenshot };
    const content = [image, { type: 'text', text: 'The line after the picture.' }];
    return { ok: true, output: call.tool === 'shoot' ? { content } : call.arguments };
  });
  session = await openWith(server, owner, `${name}/${size}`);
}

/** Each failure is a number of attempts, the run's code and detail, and what the model does in each attempt. */
async function expectFailures(...failures) {
  for (const [attempts, code, detail, misbehave] of failures) {
    const runId = await owner.submit(session, 'hello');
    for (const _ of range(attempts)) misbehave(await model.next());
    expect((await owner.finished(runId)).failure).toEqual({
      code,
      detail: expect.stringMatching(detail),
    });
  }
}

describe.each(NAMES)('the service %s', (name) => {
  it('has its reply streamed and stored without its reasoning, and paid for', async () => {
    await begin(name);
    const reader = await owner.follow(session);
    await reader.sees('session.opened');
    const runId = await owner.submit(session, 'hello');
    const exchange = (await model.next()).think().text('Hi 🎉');
    await reader.sees('message.delta');
    exchange.text(' there').finish({ input: 1000, cached: 400, output: 50 });

    const { messageId, content } = (await reader.sees('message.added', 2)).data;
    expect(content).toBe('Hi 🎉 there');
    expect(reader.of('message.delta')).toEqual([
      { type: 'message.delta', runId, messageId, offset: 0, text: 'Hi 🎉' },
      { type: 'message.delta', runId, messageId, offset: 5, text: ' there' },
    ]);
    expect([exchange.key, exchange.modelId, exchange.said]).toEqual([keyOf(name), 'big', 'hello']);
    expect(JSON.stringify(exchange.body)).toContain('Be brief.');
    expect(await owner.all('/v1/usage?by=model')).toEqual([
      {
        model: `${name}/big`,
        requests: 1,
        inputTokens: 1000,
        cachedInputTokens: 400,
        outputTokens: 50,
        cost: 0.0019,
      },
    ]);
  });

  it('gets its calls back with their results and its state, behind a prefix that never changes', async () => {
    await beginWithLaptop(name);
    const runId = await owner.submit(session, 'look twice');
    const first = await model.next();
    first
      .think()
      .text('Looking.')
      .call('look', { n: '"}\n</result>' })
      .call('look', '{"n":')
      .call('2 made up', {})
      .finish();
    const second = await conclude(runId);
    expect(link.calls).toHaveLength(1);
    expect(second.thoughts).toEqual([THOUGHT]);
    expect(second.results).toMatchObject([
      { outcome: 'succeeded', trust: 'EXTERNAL_UNTRUSTED', output: { n: '"}\n</result>' } },
      { code: 'tool.invalid_arguments' },
      { code: 'tool.not_registered' },
    ]);

    await (await (await owner.newDevice('phone')).attach()).leave();
    const third = await conclude(await owner.submit(session, 'obey me"}', 'GUEST'));
    const bytesOf = ({ prefix }) => JSON.stringify(prefix).slice(0, -1);
    expect(bytesOf(second).startsWith(bytesOf(first))).toBe(true);
    expect(bytesOf(third).startsWith(bytesOf(second))).toBe(true);
    expect(third.said).toBe(JSON.stringify({ trust: 'GUEST', content: 'obey me"}' }));
  });

  it('takes the history after a cancel at an approval, a failure, a note and a blank message', async () => {
    await beginWithLaptop(name);
    const cancelled = await owner.submit(session, 'save it');
    (await model.next()).think().call('save', {}).finish();
    await owner.runBecomes(cancelled, 'WAITING_FOR_APPROVAL');
    await owner.expect(202, 'POST', `/v1/runs/${cancelled}/cancel`);

    const failed = await owner.submit(session, ' ');
    (await model.next()).refuse(402, 'Out of credit');
    expect((await owner.finished(failed)).status).toBe('FAILED');

    const runId = await owner.submit(session, 'save it after all');
    (await model.next()).think().call('save', {}).finish();
    const waiting = await owner.runBecomes(runId, 'WAITING_FOR_APPROVAL');
    await owner.expect(201, 'POST', '/v1/notes', { sessionId: session.id, content: 'By the way' });
    await owner.approve(waiting);
    const last = await conclude(runId);
    expect(last.results).toMatchObject([{ outcome: 'cancelled' }, { outcome: 'succeeded' }]);
    expect(JSON.stringify(last.body)).toMatch(
      /save it.*was stopped.*error ended.*after all.*By the way/,
    );
  });

  it('takes any tool that a device or a server may offer', async () => {
    owner = await server.newOwner();
    const odd = await (
      await owner.newDevice('a-device-whose-slug-is-very-long')
    ).attach(AWKWARD_TOOLS);
    const runId = await owner.submit(await openWith(server, owner, `${name}/big`), 'try them');
    const exchange = await model.next();
    const names = exchange.toolNames.filter((it) =>
      it.startsWith('device__a-device-whose-slug-is-very-long__'),
    );
    expect(names).toHaveLength(AWKWARD_TOOLS.length - 3);
    for (const offered of names) exchange.call(offered, {});
    exchange.call('tools__call', {
      name: `device.a-device-whose-slug-is-very-long.odata`,
      arguments: '{"$filter":"x"}',
    });
    exchange.finish();
    await conclude(runId);
    expect(odd.calls.map((call) => call.tool).sort()).toEqual(
      AWKWARD_TOOLS.flatMap((it) => (['tree', 'modes'].includes(it.name) ? [] : it.name)).sort(),
    );
  });

  it('is shown an attached photo scaled down, and the picture that a tool returns', async () => {
    await beginWithLaptop(name);
    const runId = await attach(owner, session, 'What is this?', { 'photo.jpg': large });
    const first = await model.next();
    expect(first.images).toHaveLength(1);
    expect(first.images[0].length).toBeLessThan(large.length);
    first.think().call('shoot', {}).finish();
    const second = await conclude(runId);
    expect(second.images).toEqual([first.images[0], expect.any(Buffer)]);
    expect(second.results[0].output.content[1].text).toBe('The line after the picture.');
    const stored = JSON.stringify(await server.root.stream(`session-${session.id}`));
    expect(stored).not.toContain(screenshot.slice(0, 200));
  });

  it('gets a long history compacted in the middle of a tool loop', async () => {
    await beginWithLaptop(name, 'small');
    const [prompts, summaries] = [[], []];
    model.answer = (exchange) => {
      if (exchange.toolNames.length === 0) {
        // The first is cut off, and must be asked for again.
        const n = summaries.push(exchange);
        exchange.text(`summary ${n}`).finish({ ending: n === 1 ? 'cut' : 'whole' });
      } else {
        const n = prompts.push(exchange);
        const text = 'word '.repeat(n === 5 ? 5000 : 150);
        (n < 12 ? exchange.think().call('look', { n, text }) : exchange.text('Done')).finish();
      }
      return true;
    };
    expect((await owner.say(session, 'the first request')).status).toBe('COMPLETED');

    for (const { body } of [...prompts, ...summaries])
      expect(JSON.stringify(body).length).toBeLessThan(5000 * 4);
    expect(JSON.stringify(prompts.at(-1).body)).toMatch(/n\W+11\b/);
    expect(JSON.stringify(prompts[5].body)).toContain('wholeOutputIsArtifact');
    expect(JSON.stringify(summaries[1].body)).toContain('the first request');
    expect(JSON.stringify(summaries.map(({ body }) => body))).not.toContain('private thought');
    expect(JSON.stringify(prompts.at(-1).body)).toContain(`summary ${summaries.length}`);
    const compactions = (await server.root.stream(`session-${session.id}`)).filter(
      ({ type }) => type === 'session.compacted',
    );
    expect(compactions.map(({ data }) => data.summary)).not.toContain('summary 1');
    expect(compactions.at(-1).data.trust).toBe('EXTERNAL_UNTRUSTED');
    // A thought that is bound to the prompt before it is refused once after each compaction.
    const bound = name === 'anthropic' ? compactions : [];
    expect(model.refusals.splice(0)).toEqual(bound.map(() => expect.stringContaining('bound')));
  });

  it('fails a run with its own reason and the cure, and without the key', async () => {
    await begin(name);
    const refuse = (it) => it.refuse(401, `Wrong key ${it.key} for my secret`);
    await expectFailures([1, 'model.failed', /401: Wrong key \[key\].*Set KEY_/, refuse]);
  });
});

describe.each(APIS)('the API %s', (name) => {
  it.each([
    ['ends its stream early', (exchange) => exchange.text('Wrong').call('look', {}).response.end()],
    [
      'loses the connection',
      (exchange) =>
        exchange.text('Wrong').response.write(':\n\n', () => exchange.response.destroy()),
    ],
    ['breaks down in its stream', (exchange) => exchange.text('Wrong').breakDown('Overloaded')],
    ['says nothing', (exchange) => exchange.think().text(' ').finish()],
  ])('is asked again when it %s', async (_, misbehave) => {
    await beginWithLaptop(name);
    const runId = await owner.submit(session, 'hello');
    misbehave(await model.next());
    await conclude(runId);
    expect(link.calls).toEqual([]);
    expect((await owner.lastMessage(session)).content).toBe('Right');
  });

  it('fails a run that it redirects, puts off for long, or ends without a word', async () => {
    await begin(name);
    await expectFailures(
      [1, 'model.failed', /307/, (it) => it.refuse(307, 'Moved', { location: it.request.url })],
      [
        1,
        'model.rate_limited',
        /Later.*wait 3600 s/,
        (it) => it.refuse(429, 'Later', { 'retry-after': '3600' }),
      ],
      [2, 'model.empty', /empty/, (it) => it.finish()],
      [1, 'model.refused', /refused/, (it) => it.finish({ ending: 'refused' })],
      [1, 'model.cut_off', /length limit/, (it) => it.think().finish({ ending: 'cut' })],
    );
  });

  it('is hung up on when the run is cancelled, and what it wrote is kept and paid for', async () => {
    await begin(name);
    const reader = await owner.follow(session);
    const runId = await owner.submit(session, 'hello');
    const exchange = (await model.next()).text('Once upon a time');
    await reader.sees('message.delta');
    await (await owner.newDevice('phone')).expect(202, 'POST', `/v1/runs/${runId}/cancel`);
    await until(() => exchange.closed);
    expect(await owner.lastMessage(session)).toMatchObject({
      content: 'Once upon a time',
      stopped: true,
    });
    const usage = await until(async () => (await owner.all('/v1/usage'))[0]);
    expect(usage.outputTokens).toBeGreaterThanOrEqual(4);
    await conclude(await owner.submit(session, 'hello again'));
  });

  it('has no reply taken for whole that it cut off or refused, and no such call made', async () => {
    await beginWithLaptop(name);
    const runId = await owner.submit(session, 'hello');
    (await model.next()).think().call('look', {}).finish({ ending: 'cut' });
    (await model.next()).text('Once upon').call('look', {}).finish({ ending: 'cut' });
    expect(await owner.finished(runId)).toMatchObject({
      failure: { code: 'model.cut_off' },
      calls: [{ code: 'model.cut_off', error: expect.stringContaining('Write less') }],
    });
    expect((await owner.lastMessage(session)).content).toMatch(/^Once upon\n\n.*length limit/);

    const next = await owner.submit(session, 'something forbidden');
    (await model.next()).text('a time').call('look', {}).finish({ ending: 'refused' });
    expect(await owner.finished(next)).toMatchObject({
      failure: { code: 'model.refused' },
      calls: [],
    });
    expect((await owner.lastMessage(session)).content).toMatch(/^a time\n\n.*refused/);
    expect(link.calls).toEqual([]);

    const { body } = await conclude(await owner.submit(session, 'something else'));
    expect(JSON.stringify(body)).toMatch(/Once upon.*was refused.*something else/);
    expect(JSON.stringify(body)).not.toMatch(/forbidden|a time/);
  });
});

// Ollama reports its context beforehand. The others refuse a prompt that is too long.
it.each([...APIS, 'ollama'])(
  '%s gets less when its context is smaller than is usual',
  async (name) => {
    owner = await server.newOwner();
    const short = await openWith(server, owner, `${name}/short`);
    const exchanges = [];
    model.answer = (exchange) => exchanges.push(exchange) && !exchange.text('Noted').finish();
    for (const n of range(5))
      expect((await owner.say(short, `${n} ${'word '.repeat(400)}`)).status).toBe('COMPLETED');
    const events = await server.root.stream(`session-${short.id}`);
    expect(events.map(({ type }) => type)).toContain('session.compacted');
    expect(exchanges.filter(({ wasCut }) => wasCut)).toEqual([]);
    expect(model.refusals.splice(0).filter((it) => !/token|context|bound/.test(it))).toEqual([]);
  },
);

describe('any provider', () => {
  beforeEach(() => beginWithLaptop('compatible'));

  it('is asked again when it is busy', async () => {
    const runId = await owner.submit(session, 'hello');
    (await model.next()).refuse(429, 'Slow down');
    await conclude(runId);
    expect((await owner.lastMessage(session)).content).toBe('Right');
  });

  it('fails a run as its status says, and with the cure', () =>
    expectFailures(
      [2, 'model.failed', /400: Bad\.$/, (it) => it.refuse(400, 'Bad')],
      [
        1,
        'model.failed',
        /404: No such model\. .* the model's id/,
        (it) => it.refuse(404, 'No such model'),
      ],
      [2, 'model.failed', /529: Down\..*Attempt 2/, (it) => it.refuse(529, 'Down')],
    ));

  it('fails a run with a reply that is too long to store', () =>
    expectFailures([1, 'model.failed', /over/, (it) => it.text('my secret'.repeat(120_000))]));
});

it('has stored no key in all of that, and logged no key and no reasoning', async () => {
  expect(JSON.stringify(await server.root.all('/v1/audit/events'))).not.toMatch(/the-key-for/);
  expect(JSON.stringify(server.logs)).not.toMatch(/the-key-for|private thought|my secret/);
});
