import { Client } from '#libs/client';
import { problem, without } from '../support/api';
import { docxWith, photo, zipWith } from '../support/documents';
import { silence, tool } from '../support/fake-device';
import { attach, openWith, startWithModels, upload } from '../support/models/deployment';
import { range, until } from '../support/until';

let model, server, owner, photographer;
const photoIds = {};
beforeAll(async () => {
  ({ model, server } = await startWithModels({
    env: { TZ: 'America/Lima' },
    limits: { modelSilenceSeconds: 3, modelAttempts: 1 },
  }));
  // Each artifact is decoded in a process of its own, so the tests share these two.
  photographer = await server.newOwner();
  const bytes = await photo({ width: 80, height: 60 });
  for (const name of ['cat.jpg', 'dog.jpg'])
    photoIds[name] = (await upload(photographer, name, bytes)).id;
});
beforeEach(async () => {
  owner = await server.newOwner();
});
afterEach(() => {
  model.answer = undefined;
  expect([model.waiting.splice(0), model.refusals.splice(0)]).toEqual([[], []]);
});

async function conclude(runId) {
  const exchange = await model.next();
  exchange.text('Right').finish();
  expect((await owner.finished(runId)).status).toBe('COMPLETED');
  return exchange;
}

/** Opens a session as the owner of the photos, for whom the test then acts. */
function openAsPhotographer(name) {
  owner = photographer;
  return openWith(server, owner, name);
}

async function showPhoto({ id }, name) {
  const body = { content: 'Look', attachments: [photoIds[name]] };
  return (await owner.expect(202, 'POST', `/v1/sessions/${id}/messages`, body)).runId;
}

const warningsIn = async ({ id }) =>
  (await owner.all(`/v1/sessions/${id}/messages`)).flatMap(({ warning, content }) =>
    warning ? `${warning}: ${content}` : [],
  );

describe('the present', () => {
  const submit = ({ id }, content, timeZone) =>
    owner.post(`/v1/sessions/${id}/messages`, { content, timeZone });

  it("is told in the sender's zone, or else in the server's", async () => {
    const session = await openWith(server, owner, 'compatible/big');
    const began = Date.now();
    const { present } = (await conclude((await submit(session, 'a', 'Asia/Kathmandu')).body.runId))
      .beside;
    expect(present).toMatchObject({
      timeZone: 'Asia/Kathmandu',
      time: expect.stringMatching(/\+05:45$/),
    });
    expect(Date.parse(present.time)).toBeGreaterThan(began - 60_000);
    expect(Date.parse(present.time)).toBeLessThanOrEqual(Date.now());
    const day = new Date(present.time).toLocaleDateString('en', {
      weekday: 'long',
      timeZone: present.timeZone,
    });
    expect(present.weekday).toBe(day);

    const zoneOf = async ({ runId }) => (await conclude(runId)).beside.present.timeZone;
    expect(await zoneOf((await submit(session, 'b')).body)).toBe('America/Lima');
    expect(
      await zoneOf(await new Client(owner.url, owner.token).submitMessage(session.id, 'c')),
    ).toBe(Intl.DateTimeFormat().resolvedOptions().timeZone);
    expect(await submit(session, 'd', 'Tokyo')).toMatchObject(
      problem(400, 'invalid_request', /timeZone must be an IANA/),
    );
  });

  it('gives its zone to a schedule that names none, and to a child run', async () => {
    const session = await openWith(server, owner, 'compatible/big', { mode: 'bypass' });
    const { runId } = (await submit(session, 'remind me', 'Asia/Tokyo')).body;
    (await model.next())
      .call('schedule__create', { prompt: 'daily', cron: '0 9 * * *' })
      .call('schedule__create', { prompt: 'once', at: '2090-01-31T09:00' })
      .call('delegate__run', { agent: 'compatible-big', task: 'What time is it?' })
      .finish();
    for (const _ of range(2)) {
      const [approval] = await until(async () => {
        const pending = await owner.all('/v1/approvals?status=pending');
        return pending.length > 0 && pending;
      });
      await owner.resolve(approval.id, 'approve');
    }
    const child = await model.next();
    expect(child.beside.present.timeZone).toBe('Asia/Tokyo');
    child.text('Late').finish();
    expect((await conclude(runId)).results).toMatchObject([
      { output: { timeZone: 'Asia/Tokyo', nextAt: expect.stringMatching(/T00:00:00/) } },
      { output: { nextAt: '2090-01-31T00:00:00.000Z' } },
      { output: { answer: 'Late' } },
    ]);
  });

  it('names the devices that are asleep, anew when one wakes, to those who may know', async () => {
    const [laptop, desktop] = [await owner.newDevice('laptop'), await owner.newDevice('desktop')];
    await (await laptop.attach()).leave();
    await owner.presenceBecomes(laptop, 'offline');
    await desktop.attach();
    const session = await openWith(server, owner, 'mistral/big', { onDeviceOffline: 'fail' });
    const runId = await owner.submit(session, 'hello');
    const first = await model.next();
    expect(first.beside.present.devicesAsleep).toEqual(['laptop']);
    first.call('save', {}).finish();
    const waiting = await owner.runBecomes(runId, 'WAITING_FOR_APPROVAL');
    const link = await laptop.attach();
    await owner.approve(waiting);
    const second = await conclude(runId);
    expect(second.results[0].present.devicesAsleep).toEqual([]);
    expect(second.prefix.slice(0, first.prefix.length)).toEqual(first.prefix);

    await link.leave();
    await owner.presenceBecomes(laptop, 'offline');
    const kiosk = await owner.newDevice('kiosk', without('session.read'));
    expect(
      (await conclude(await kiosk.submit(session, 'hi'))).beside.present.devicesAsleep,
    ).toEqual([]);
  });
});

describe('tools', () => {
  // A request takes at most 128 functions, and a small context takes fewer.
  it.each([
    ['openai/big', 250],
    ['anthropic/big', 250],
    ['ollama/short', 1000],
  ])('%s finds and calls one of %i', async (name, count) => {
    const [links, last] = [[], count / 125 - 1];
    for (const device of range(last + 1)) {
      const tools = range(125).map((n) =>
        tool(`crm.record_${n}`, 'write', {
          description: `Updates the record ${n} of a customer.`,
        }),
      );
      const inputSchema = {
        type: 'object',
        properties: { to: { type: 'string' } },
        required: ['to'],
      };
      if (device === last) tools[60] = tool('crm.sendInvoices', 'write', { inputSchema });
      links.push(await (await owner.newDevice(`box${device}`)).attach(tools));
    }
    const session = await openWith(server, owner, name);
    expect(session.tools.length).toBeGreaterThan(count);
    const runId = await owner.submit(session, 'Bill them.');
    const first = await model.next();
    expect(first.toolNames).toContain('artifact__read');
    first.call('tools__search', { query: 'send an invoice' }).finish();
    const second = await model.next();
    const [found] = second.results[0].output.tools;
    expect(found).toMatchObject({
      name: `device.box${last}.crm.sendInvoices`,
      inputSchema: { required: ['to'] },
    });
    second.call('tools__call', { name: found.name, arguments: '{"to": "Acme"}' }).finish();

    const waiting = await owner.runBecomes(runId, 'WAITING_FOR_APPROVAL');
    expect(await owner.all('/v1/approvals')).toMatchObject([
      { tool: found.name, arguments: { to: 'Acme' } },
    ]);
    await owner.approve(waiting);
    const third = await conclude(runId);
    expect(links[last].calls).toMatchObject([
      { tool: 'crm.sendInvoices', arguments: { to: 'Acme' } },
    ]);
    expect(third.prefix.slice(0, second.prefix.length)).toEqual(second.prefix);
    expect(third.wasCut).toBeFalsy();
  });

  it.each([
    ['ollama', 0],
    ['openrouter', 0],
    ['hidden-ollama', 1],
    ['compatible', 1],
  ])(
    'a model of %s that takes none can chat, and the person is told once',
    async (name, refusals) => {
      const session = await openWith(server, owner, `${name}/toolless`);
      for (const _ of range(2)) await conclude(await owner.submit(session, 'hello'));
      expect(await warningsIn(session)).toEqual([expect.stringMatching(/^no_tools: .*can chat/)]);
      expect(model.refusals.splice(0)).toHaveLength(refusals);
    },
  );
});

describe('a refusal in unknown words', () => {
  function refuseIf(isRefused) {
    const refused = [];
    model.answer = (exchange) =>
      isRefused(exchange) && refused.push(exchange) && !exchange.refuse(400, 'Param Incorrect');
    return refused;
  }

  it('of any image leaves the conversation without them, and no other', async () => {
    const session = await openAsPhotographer('compatible/big');
    const refused = refuseIf(({ images }) => images.length > 0);
    await conclude(await showPhoto(session, 'cat.jpg'));
    await conclude(await owner.submit(session, 'hello'));
    expect(refused).toHaveLength(1);
    expect(await warningsIn(session)).toEqual([expect.stringMatching(/^no_images: .*cat\.jpg/)]);

    const other = await openWith(server, owner, 'compatible/big');
    refuseIf(({ images }) => images.length > 1);
    await conclude(await showPhoto(other, 'cat.jpg'));
    expect((await conclude(await showPhoto(other, 'dog.jpg'))).images).toHaveLength(1);
    expect(await warningsIn(other)).toEqual([]);
  });

  it("of a device's schema puts its tools behind the search", async () => {
    await (await owner.newDevice('laptop')).attach();
    refuseIf(({ toolNames }) => toolNames.includes('device__laptop__look'));
    const runId = await owner.submit(await openWith(server, owner, 'google/big'), 'hello');
    expect((await conclude(runId)).toolNames).toEqual(
      expect.arrayContaining(['artifact__read', 'tools__search']),
    );
  });

  it('of everything fails the run, and warns of nothing', async () => {
    const session = await openAsPhotographer('compatible/big');
    refuseIf(() => true);
    const runId = await showPhoto(session, 'cat.jpg');
    expect((await owner.finished(runId)).failure.detail).toMatch(/Param Incorrect/);
    expect(await warningsIn(session)).toEqual([]);
  });
});

it('stops asking for the reasoning of a model of OpenAI that has none', async () => {
  const session = await openWith(server, owner, 'openai/plain');
  const runId = await owner.submit(session, 'hello');
  expect((await conclude(runId)).isReasoningWanted).toBeFalsy();
  expect(model.refusals.splice(0)).toHaveLength(1);
});

describe('attachments', () => {
  it.each([
    ['ollama', 0],
    ['openrouter', 0],
    ['deepseek', 1],
  ])('the person is told each time that a model of %s cannot see', async (name, refusals) => {
    const session = await openAsPhotographer(`${name}/blind`);
    for (const file of ['cat.jpg', 'dog.jpg']) {
      const runId = await showPhoto(session, file);
      expect((await conclude(runId)).beside.attachments[0].notShown).toMatch(/cannot see/);
    }
    expect(await warningsIn(session)).toEqual([
      expect.stringMatching(/^no_images: .*cat\.jpg/),
      expect.stringMatching(/^no_images: .*dog\.jpg/),
    ]);
    expect(model.refusals.splice(0)).toHaveLength(refusals);
  });

  it('reach the model as labelled text, or the person hears why not', async () => {
    const session = await openWith(server, owner, 'compatible/big');
    const runId = await attach(owner, session, 'Read', {
      'list.txt': Buffer.from('\ufeffZürich 5 €', 'utf16le'),
      'letter.docx': docxWith('Dear "}] reader'),
      'all.zip': zipWith({ 'a.txt': 'a' }),
      'old.txt': Buffer.from('Genève', 'latin1'),
    });
    const { attachments } = (await conclude(runId)).beside;
    expect(attachments).toMatchObject([
      { text: 'Zürich 5 €', trust: 'USER' },
      { text: expect.stringContaining('Dear "}] reader'), extractedFrom: 'Word' },
      { notShown: expect.stringMatching(/zip/i) },
      { text: 'Genève', warning: expect.stringMatching(/read as Windows-1252/) },
    ]);
    expect(await warningsIn(session)).toEqual([expect.stringMatching(/^unreadable: .*all\.zip/)]);

    await owner.expect(204, 'DELETE', `/v1/artifacts/${attachments[0].id}`);
    expect(
      JSON.stringify((await conclude(await owner.submit(session, 'Again'))).body),
    ).not.toContain('Zürich');
  });
});

describe('a small context', () => {
  const rows = range(150).map((n) => `${n},Цюрих,2030-01-${n % 28},${n * 7919}.50`);

  it('makes an artifact of a long message, of which the model can read every line', async () => {
    const session = await openWith(server, owner, 'ollama/short');
    const [read, exchanges] = [[], []];
    let id;
    model.answer = (exchange) => {
      exchanges.push(exchange);
      if (exchange.toolNames.length === 0) return !exchange.text('Rows.').finish();
      const part = exchange.results.at(-1)?.output ?? JSON.parse(exchange.said);
      read.push(part.text ?? part.content);
      id ??= part.artifact.id;
      const { nextOffset: offset } = part;
      return !(
        offset ? exchange.call('artifact__read', { id, offset }) : exchange.text('Read.')
      ).finish();
    };
    expect((await owner.say(session, rows.join('\n'))).status).toBe('COMPLETED');
    expect(read.join('')).toBe(rows.join('\n'));
    expect(exchanges.filter(({ wasCut }) => wasCut)).toEqual([]);
    expect(await warningsIn(session)).toEqual([expect.stringMatching(/^too_long: .*message\.txt/)]);
    expect(await owner.all('/v1/artifacts')).toMatchObject([
      { id, trust: 'USER', sessionId: session.id },
    ]);
  });

  it('tells the person how much of a long message a model without that tool was given', async () => {
    await server.root.publish('bare', { model: 'ollama/short', tools: [] });
    const session = await owner.openSession({ agent: 'bare' });
    expect((await conclude(await owner.submit(session, rows.join('\n')))).said).toMatch(
      /do not fit/,
    );
    expect(await warningsIn(session)).toEqual([
      expect.stringMatching(/^too_long: .*first \d+ char/),
    ]);
  });

  it.each([
    ['one message', 1, 5000],
    ['the oldest of many messages', 16, 180],
  ])('is noticed when a server drops %s, and that reply is not kept', async (_, count, words) => {
    const session = await openWith(server, owner, `hidden-ollama/short-${count}`);
    const cuts = [];
    model.answer = (exchange) => {
      if (exchange.wasCut) cuts.push(exchange);
      return !exchange.text(exchange.wasCut ? 'Half read' : 'Whole').finish();
    };
    for (const n of range(count)) await owner.say(session, `${n} ${'word '.repeat(words)}`);
    const replies = (await owner.all(`/v1/sessions/${session.id}/messages`)).filter(
      ({ role, warning }) => role === 'assistant' && !warning,
    );
    expect(replies.map(({ content }) => content)).toEqual(range(count).map(() => 'Whole'));
    expect(cuts).toHaveLength(1);
  });

  it.each(['cut', 'refused'])(
    'goes on, with a warning, when every summary is %s',
    async (ending) => {
      const session = await openAsPhotographer('ollama/short');
      const summaries = [];
      model.answer = (exchange) => {
        const isSummary = exchange.toolNames.length === 0 && summaries.push(exchange);
        return !exchange.text('Half').finish(isSummary ? { ending } : {});
      };
      await owner.finished(await showPhoto(session, 'cat.jpg'));
      expect((await owner.say(session, 'word '.repeat(400))).status).toBe('COMPLETED');
      expect(await warningsIn(session)).toEqual([expect.stringMatching(/^not_summarised/)]);
      expect(summaries[0].said).toContain('cat.jpg');
      expect(summaries[0].said).not.toContain('cannot see');
    },
  );

  it('is not assumed while the server cannot be asked', async () => {
    const session = await openWith(server, owner, 'openrouter/unlisted');
    model.isBusy = true;
    const message = 'word '.repeat(40_000);
    expect((await conclude(await owner.submit(session, message))).said).toBe(message);
    model.isBusy = false;
  });
});

describe('a reply', () => {
  it('may take longer than the time-out while pings arrive, and not without them', async () => {
    const pinging = [];
    for (const name of ['anthropic/big', 'openrouter/big']) {
      const runId = await owner.submit(await openWith(server, owner, name), 'hello');
      const exchange = await model.next();
      pinging.push({ runId, exchange, timer: setInterval(() => exchange.ping(), 50) });
    }
    const stalled = await owner.submit(await openWith(server, owner, 'google/big'), 'hello');
    (await model.next()).text('Once upon');
    expect((await owner.finished(stalled)).failure).toMatchObject({ code: 'model.timeout' });
    for (const { runId, exchange, timer } of pinging) {
      clearInterval(timer);
      exchange.text('At last').finish();
      expect((await owner.finished(runId)).status).toBe('COMPLETED');
    }
  });

  it.each([
    ['eos', 'COMPLETED'],
    ['model_length', 'FAILED'],
    ['insufficient_system_resource', 'FAILED'],
  ])('that ends for the reason %s leaves its run %s', async (ending, status) => {
    const runId = await owner.submit(await openWith(server, owner, 'compatible/big'), 'hello');
    (await model.next()).text('Once upon').finish({ ending });
    expect((await owner.finished(runId)).status).toBe(status);
  });

  it('of a child that was cut off is no answer for its parent', async () => {
    const runId = await owner.submit(await openWith(server, owner, 'compatible/big'), 'hello');
    (await model.next())
      .call('delegate__run', { agent: 'compatible-big', task: 'Write.' })
      .finish();
    (await model.next()).text('Once upon').finish({ ending: 'cut' });
    expect((await conclude(runId)).results).toMatchObject([
      { outcome: 'failed', error: expect.stringContaining('model.cut_off') },
    ]);
  });
});

it('asks OpenRouter to cache the prompts of Claude', async () => {
  await server.root.publish('claude', { model: 'openrouter/anthropic/claude' });
  const session = await owner.openSession({ agent: 'claude' });
  const { body } = await conclude(await owner.submit(session, 'hello'));
  expect(body.cache_control).toEqual({ type: 'ephemeral' });
});

it('tells the model with the next message what became of an uncertain call', async () => {
  const link = await (await owner.newDevice('laptop')).attach([tool('save', 'write')], silence);
  await server.root.publish('saver', { model: 'compatible/big', mode: 'auto' });
  const session = await owner.openSession({ agent: 'saver' });
  const runId = await owner.submit(session, 'Save it');
  (await model.next()).call('device__laptop__save', {}).finish();
  const sent = await link.gets('call');
  await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
  await link.gets('cancel');
  link.reply(sent);
  await link.gets('ack');

  const toldWith = async (message) =>
    (await conclude(await owner.submit(session, message))).beside.trueOutcomesOfEarlierCalls;
  expect(await toldWith('Is it saved?')).toEqual([
    { tool: 'device.laptop.save', arguments: '{}', outcome: 'succeeded' },
  ]);
  expect(await toldWith('Thanks')).toBeUndefined();
});
