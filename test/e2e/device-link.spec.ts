import { readFileSync } from 'node:fs';
import { call, without } from '../support/api';
import { FakeDevice, TOOLS, silence, tool } from '../support/fake-device';
import { base64Of, imagePart } from '../support/mcp';
import { Throughline, run } from '../support/processes';
import { Server } from '../support/server';
import { range } from '../support/until';

const MODEL_KEY = 'the-key-of-the-model';

let server, owner, laptop;
beforeAll(async () => {
  const env = { OPENAI_API_KEY: MODEL_KEY };
  server = await Server.start({ env, limits: { artifactBytes: 1_200_000 } });
});
beforeEach(async () => {
  owner = await server.newOwner();
  laptop = await owner.newDevice('laptop');
});

/** A write that the device has received, and not answered. */
async function inFlight(api = owner, device = laptop) {
  const link = await device.attach(TOOLS, silence);
  const session = await api.openSession({ mode: 'auto', onDeviceOffline: 'fail' });
  const runId = await api.submit(session, call('device.laptop.save'));
  return { link, session, runId, sent: await link.gets('call') };
}

it('makes a device online for as long as it lasts, with no scope and no session', async () => {
  const bare = await owner.newDevice('bare', []);
  const link = await bare.attach();
  expect(link.frames).toEqual([
    { type: 'ready', deviceId: bare.id, graceSeconds: 30, epoch: 1, at: expect.any(String) },
  ]);
  expect(await owner.read(`/v1/devices/${bare.id}`)).toMatchObject({
    presence: 'online',
    capabilities: TOOLS,
  });
  await link.leave();
  await owner.presenceBecomes(bare, 'offline');
  expect(await server.root.stream(`device-${bare.id}`)).toMatchObject([
    { type: 'device.registered' },
    { type: 'device.attached', revision: 1 },
    { type: 'device.detached', data: { epoch: 1 } },
  ]);
});

it('cannot flood the log by flapping, and is attached once it steadies', async () => {
  for (let n = 0; n < 10; n += 1) await (await laptop.attach()).leave();
  for (let n = 0; n < 100; n += 1) {
    const link = await FakeDevice.connect(server);
    link.send({ type: 'hello', token: laptop.token, tools: [] });
    await link.leave();
  }
  await laptop.attach();
  expect(await owner.read(`/v1/devices/${laptop.id}`)).toMatchObject({
    presence: 'online',
    capabilities: TOOLS,
  });
  const stream = await server.root.stream(`device-${laptop.id}`);
  const times = stream
    .filter(({ type }) => type === 'device.attached')
    .map(({ at }) => Date.parse(at));
  const crowded = times.filter((at, n) => at - times[n - 10] < 60_000 && at - times[n - 1] < 6000);
  expect(crowded).toEqual([]);
});

it('is replaced by a newer link, which gets the unanswered call again', async () => {
  const { link, sent, runId } = await inFlight();
  const newer = await laptop.attach();
  expect((await link.closes()).code).toBe(4409);
  expect((await owner.finished(runId)).calls).toMatchObject([{ outcome: 'succeeded' }]);
  expect(newer.calls).toEqual([sent]);
  expect((await owner.read(`/v1/devices/${laptop.id}`)).presence).toBe('online');
});

it('cancels what the device is still at work on, if that was cancelled while it was away', async () => {
  const { link, sent, runId } = await inFlight();
  await link.leave();
  await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
  const newer = await FakeDevice.connect(server);
  newer.send({ type: 'hello', token: laptop.token, tools: TOOLS, unsettled: [sent.callId] });
  expect(await newer.gets('cancel')).toEqual({ type: 'cancel', callId: sent.callId });
});

it('reads the grants again before it sends a call again', async () => {
  const { link, runId } = await inFlight();
  await link.leave();
  await owner.setScopes(laptop, without('workspace.write'));
  const newer = await laptop.attach();
  expect((await owner.finished(runId)).calls).toMatchObject([{ outcome: 'uncertain' }]);
  expect(newer.calls).toEqual([]);
});

it('ends on revocation, with its call, and cannot be opened again', async () => {
  const { link, runId } = await inFlight();
  await owner.revoke(laptop);
  expect((await link.closes()).code).toBe(4403);
  expect((await owner.finished(runId)).calls).toMatchObject([{ outcome: 'uncertain' }]);
  await expect(laptop.attach()).rejects.toThrow(/4403/);
});

it('shows progress as a draft, and keeps the first of two results', async () => {
  const { link, session, sent, runId } = await inFlight();
  const reader = await owner.follow(session);
  await reader.sees('tool.dispatched');
  link.send({ type: 'progress', callId: sent.callId, text: 'half' });
  expect(await reader.sees('tool.progress')).toEqual({
    type: 'tool.progress',
    runId,
    callId: sent.callId,
    text: 'half',
  });
  link.reply(sent, { ok: true, output: 'first' });
  link.reply(sent, { ok: true, output: 'second' });
  await link.gets('ack', 2);
  const [answered] = (await owner.finished(runId)).calls;
  expect([answered.output, answered.lateResult]).toEqual(['first', undefined]);
});

it('confirms a call with the time that it has left, until it has ended', async () => {
  const { link, sent, runId } = await inFlight();
  link.send({ type: 'confirm', callId: sent.callId });
  expect((await link.gets('confirmation')).remainingMs).toBeGreaterThan(0);
  await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
  link.send({ type: 'confirm', callId: sent.callId });
  expect(await link.gets('confirmation', 2)).toEqual({
    type: 'confirmation',
    callId: sent.callId,
    remainingMs: 0,
  });
});

it('confirms a write on another link only if the device knows that it did not start it', async () => {
  const { link, sent, runId } = await inFlight();
  const { callId } = sent;
  const isConfirmed = async (on, unstartedOn = undefined) => {
    await on.gets('call');
    on.send({ type: 'confirm', callId, unstartedOn });
    return (await on.gets('confirmation')).remainingMs > 0;
  };
  expect(await isConfirmed(link)).toBe(true);
  const unstartedOn = [(await link.gets('ready')).epoch];
  expect(await isConfirmed(await laptop.attach(TOOLS, silence), unstartedOn)).toBe(true);
  expect(await isConfirmed(await laptop.attach(TOOLS, silence), unstartedOn)).toBe(false);
  expect((await owner.finished(runId)).calls).toMatchObject([{ outcome: 'uncertain' }]);
});

it.each([
  ['output', true],
  ['error', false],
])("takes tokens and the core's own secrets out of progress and of an %s", async (field, ok) => {
  const key = readFileSync(`${server.env.THROUGHLINE_DATA_DIR}/deployment.key`, 'utf8').trim();
  const [text, redacted] = [
    `${key} ${server.root.token} ${MODEL_KEY}`,
    '[secret] [secret] [secret]',
  ];
  const { link, session, sent, runId } = await inFlight();
  const reader = await owner.follow(session);
  await reader.sees('tool.dispatched');
  link.send({ type: 'progress', callId: sent.callId, text });
  expect((await reader.sees('tool.progress')).text).toBe(redacted);
  link.reply(sent, { ok, [field]: text });
  expect((await owner.finished(runId)).calls).toMatchObject([{ [field]: redacted }]);
});

describe('a late result', () => {
  async function cancelled() {
    const flight = await inFlight();
    await owner.expect(202, 'POST', `/v1/runs/${flight.runId}/cancel`);
    await flight.link.gets('cancel');
    return flight;
  }

  it('is recorded once, taints the session, and leaves the run that it falls into whole', async () => {
    const { link, session, sent, runId } = await cancelled();
    const next = await owner.submit(session, call('device.laptop.look'));
    const look = await link.gets('call', 2);
    expect((await owner.read(`/v1/sessions/${session.id}`)).tainted).toBe(false);
    const output = 'long '.repeat(20_000);
    for (const _ of range(2)) link.reply(sent, { ok: true, output });
    await link.gets('ack', 2);
    expect((await owner.read(`/v1/sessions/${session.id}`)).tainted).toBe(true);
    link.reply(look);
    expect((await owner.finished(next)).calls).toMatchObject([{ output: 'done' }]);

    const [artifact, ...others] = await owner.all(`/v1/artifacts?sessionId=${session.id}`);
    const lateResult = {
      outcome: 'succeeded',
      output,
      trust: 'EXTERNAL_UNTRUSTED',
      artifact: { id: artifact.id },
    };
    expect((await owner.read(`/v1/runs/${runId}`)).calls).toMatchObject([
      { outcome: 'uncertain', lateResult },
    ]);
    const events = await server.root.stream(`session-${session.id}`);
    expect(events.filter(({ type }) => type === 'tool.answered_late')).toHaveLength(1);
    expect(others).toEqual([]);
  });

  it('is that the call never started, but only from a journal that is older than the call', async () => {
    const { link, sent, runId } = await cancelled();
    const { callId } = sent;
    const lateResultAfter = async (completeSince) => {
      const newer = await laptop.attach();
      expect(await newer.gets('inquiry')).toEqual({ type: 'inquiry', callId });
      newer.send({ type: 'unstarted', callId, completeSince });
      await newer.gets('ack');
      return (await owner.read(`/v1/runs/${runId}`)).calls[0].lateResult;
    };
    expect(await lateResultAfter(sent.proposedAt)).toBeUndefined();
    expect(await lateResultAfter((await link.gets('ready')).at)).toMatchObject({
      error: 'The device never started this call.',
    });
  });

  it('is not that the call never started, if the device may have used a confirmation', async () => {
    const { link, sent, runId } = await inFlight();
    const { callId } = sent;
    link.send({ type: 'confirm', callId });
    await link.gets('confirmation');
    await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
    await link.gets('cancel');
    const { at: completeSince, epoch } = await link.gets('ready');
    const lateResult = async () => (await owner.read(`/v1/runs/${runId}`)).calls[0].lateResult;
    link.send({ type: 'unstarted', callId, completeSince });
    await link.gets('ack');
    expect(await lateResult()).toBeUndefined();
    link.send({ type: 'unstarted', callId, completeSince, unstartedOn: [epoch] });
    await link.gets('ack', 2);
    expect(await lateResult()).toMatchObject({ outcome: 'failed' });
  });

  it('is told by chat, sessions show and audit explain', async () => {
    const { link, session, sent } = await inFlight();
    const env = { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: owner.token };
    const chat = new Throughline(['chat', '--session', session.id], env);
    await chat.prints(/→ device.laptop.save/);
    const { activeRunId } = await owner.read(`/v1/sessions/${session.id}`);
    await owner.expect(202, 'POST', `/v1/runs/${activeRunId}/cancel`);
    link.reply(sent);
    await chat.prints(/save uncertain[^]*save answered late: succeeded "done"/);
    expect((await run(['sessions', 'show', session.id], env)).stdout).toMatch(
      /^user[^]*late result, .*\n {2}device.laptop.save answered late: succeeded "done"\n$/,
    );
    const { stdout } = await run(['audit', 'explain', sent.callId], server.env);
    expect(stdout).toMatch(/uncertain[^]*Late result\W+succeeded[^]*Came back late\W+done/);
  });

  it('is acknowledged although its session has been erased', async () => {
    const { link, session, sent } = await cancelled();
    await link.leave();
    expect((await owner.request('DELETE', `/v1/sessions/${session.id}`)).status).toBeLessThan(300);
    const newer = await FakeDevice.connect(server);
    newer.send({ type: 'hello', token: laptop.token, tools: TOOLS, unsettled: [sent.callId] });
    newer.reply(await newer.gets('cancel'));
    expect(await newer.gets('ack')).toEqual({ type: 'ack', callId: sent.callId });
  });
});

describe('a result with typed parts', () => {
  const line = { type: 'text', text: 'The build is green.' };

  /** The device sends its result twice. */
  async function answered(content) {
    const { link, session, sent, runId } = await inFlight();
    for (const _ of range(2)) link.reply(sent, { ok: true, output: { content } });
    await link.gets('ack', 2);
    const [result] = (await owner.finished(runId)).calls;
    return { ...result, session, kept: await owner.all(`/v1/artifacts?sessionId=${session.id}`) };
  }

  it('has one artifact for each binary part, and keeps the text beside them', async () => {
    const image = imagePart(1_100_000);
    const resource = { uri: 'file:///a/Q3%20report.pdf', blob: imagePart(99).data };
    const { output, files, artifact, kept, session } = await answered([
      image,
      line,
      { type: 'resource', resource },
    ]);
    expect(files).toMatchObject([
      { name: 'image-1.png', mediaType: 'image/png', bytes: 1_100_000 },
      { name: 'Q3 report.pdf', mediaType: 'application/pdf', bytes: 99 },
    ]);
    expect(output.content).toEqual([
      { type: 'image', mimeType: 'image/png', artifactId: files[0].id },
      line,
      { type: 'resource', resource: { uri: resource.uri, artifactId: files[1].id } },
    ]);
    expect([artifact, kept.length]).toEqual([undefined, 2]);
    expect(await base64Of(owner, files[0])).toBe(image.data);
    const log = JSON.stringify(await server.root.stream(`session-${session.id}`));
    for (const base64 of [image.data.slice(0, 40), resource.blob])
      expect(log).not.toContain(base64);
  });

  it('says which bytes could not be stored, and loses nothing else', async () => {
    const { output, files } = await answered([imagePart(1_200_001), line, imagePart(10)]);
    expect(output.content).toEqual([
      { type: 'image', mimeType: 'image/png', omitted: expect.stringMatching(/limit of 1200000/) },
      line,
      { type: 'image', mimeType: 'image/png', artifactId: files[0].id },
    ]);
  });

  it('is kept as text if what remains is too large for a prompt', async () => {
    const text = 'A "quoted" line\n'.repeat(4000);
    const { artifact, files } = await answered([{ type: 'text', text }, imagePart(10)]);
    expect(artifact.name).toBe('output.txt');
    expect(Buffer.from(await base64Of(owner, artifact), 'base64').toString()).toBe(
      `${text}\n{"type":"image","mimeType":"image/png","artifactId":"${files[0].id}"}`,
    );
  });
});

it("takes no result for another device's call", async () => {
  const { sent, runId } = await inFlight();
  const intruder = await (await owner.newDevice('other')).attach();
  intruder.reply(sent);
  expect(await intruder.closes()).toEqual({
    code: 4400,
    reason: expect.stringMatching(/no such call/),
  });
  expect((await owner.read(`/v1/runs/${runId}`)).calls).toMatchObject([{ outcome: null }]);
});

it('is dropped when it stops answering pings, and its call ends after the grace period', async () => {
  const { root } = await Server.start({ limits: { linkPingSeconds: 2, linkGraceSeconds: 1 } });
  const device = await root.newDevice('laptop');
  const { link, runId } = await inFlight(root, device);
  link.socket.pause();
  await root.presenceBecomes(device, 'offline');
  expect((await root.finished(runId)).calls).toMatchObject([{ outcome: 'uncertain' }]);
});

describe('a bad frame', () => {
  const hello = (changes) => (token) => ({ type: 'hello', token, tools: [], ...changes });
  const offering = (...tools) => hello({ tools });

  it.each([
    [4400, /not valid JSON/, () => '{'],
    [4400, /must be text/, () => Buffer.from('{}')],
    [4400, /expected object/, () => 'null'],
    [4400, /depth/, () => '['.repeat(99) + ']'.repeat(99)],
    [4400, /frame.type/, () => ({ type: 'howdy' })],
    [4400, /first frame must be a hello/, () => ({ type: 'result', callId: 'c', ok: true })],
    [4400, /frame.token/, hello({ token: 7 })],
    [4400, /frame.tools/, hello({ tools: undefined })],
    [4400, /128/, offering(...range(129).map((n) => tool(`t${n}`, 'read')))],
    [4400, /tools.0.effect/, offering(tool('t', 'delete'))],
    [4400, /tools.0.name/, offering(tool('a b\0', 'read'))],
    [4400, /tools.0.timeoutMs/, offering(tool('t', 'read', { timeoutMs: -1 }))],
    [4400, /idempotant/, offering(tool('t', 'read', { idempotant: true }))],
    [4400, /offered twice/, offering(tool('t', 'read'), tool('t', 'write'))],
    [
      4400,
      /inputSchema of t/,
      offering(tool('t', 'read', { inputSchema: { $ref: '🎉'.repeat(99) } })),
    ],
    [4400, /over the limit/, offering(tool('t', 'read', { description: 'x'.repeat(1024 * 1024) }))],
    [4401, /not one that this server issued/, hello({ token: 'nonsense' })],
    [4401, /not a key/, () => hello()(owner.token)],
  ])('closes with %i %s, and stores nothing', async (code, reason, frameFor) => {
    const link = await FakeDevice.connect(server);
    link.send(frameFor(laptop.token));
    expect(await link.closes()).toEqual({ code, reason: expect.stringMatching(reason) });
    expect(await server.root.stream(`device-${laptop.id}`)).toHaveLength(1);
  });

  it('ends an attached link too', async () => {
    const link = await laptop.attach();
    link.send(hello()(laptop.token));
    expect(await link.closes()).toEqual({ code: 4400, reason: 'A link has one hello.' });
    await owner.presenceBecomes(laptop, 'offline');
  });
});
