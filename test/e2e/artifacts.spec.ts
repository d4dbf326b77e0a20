import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import path from 'node:path';
import { Client } from '#libs/client';
import { call, problem, without } from '../support/api';
import { Daemon } from '../support/daemon';
import { docxWith, pdfWith, photo } from '../support/documents';
import { FakeModel } from '../support/fake-model';
import { Throughline, run } from '../support/processes';
import { isExpected } from '../support/programs';
import { startS3 } from '../support/s3';
import { scratchFile, scratchFolder } from '../support/scratch';
import { SHORT_LEASES, Server } from '../support/server';
import { newStorage } from '../support/stores';
import { until } from '../support/until';

const MIB = 1024 * 1024;

let model, server, owner;
beforeAll(async () => {
  model = await FakeModel.start();
  server = await Server.start({ env: model.env });
  await server.root.publish('plain', { engine: 'direct' });
});
beforeEach(async () => (owner = await server.newOwner()));

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const plain = () => owner.openSession({ agent: 'plain', mode: 'bypass' });
const upload = (bytes, options = {}, api = owner) =>
  new Client(api.url, api.token).uploadArtifact(Buffer.from(bytes), {
    name: 'notes.txt',
    ...options,
  });
const download = ({ id }, headers = {}, api = owner) =>
  fetch(`${api.url}/v1/artifacts/${id}/content`, {
    headers: { authorization: `Bearer ${api.token}`, ...headers },
  });
const folder = () => path.join(server.env.THROUGHLINE_DATA_DIR, 'artifacts');
const files = () => (existsSync(folder()) ? readdirSync(folder()) : []);
const uploadsUnderWay = (at = server) => at.query('select id from throughline.uploads');

/** An upload of unknown length that has sent a part, and that the server has begun to store. */
async function begin(api = owner, query = '', at = server, more = {}) {
  const headers = { authorization: `Bearer ${api.token}`, ...more };
  const sending = request(`${api.url}/v1/artifacts?name=part${query}`, { method: 'POST', headers });
  sending.on('error', () => undefined).write(randomBytes(MIB));
  const [{ id }] = await until(
    async () => (await uploadsUnderWay(at)).length > 0 && uploadsUnderWay(at),
  );
  if (at === server) await until(() => files().includes(id));
  const finish = async () => (await once(sending.end(), 'response'))[0].resume().statusCode;
  return { id, sending, finish };
}

async function expectNothingLeftOf({ id }) {
  await until(async () => (await uploadsUnderWay()).length === 0);
  expect(files()).not.toContain(id);
  expect(await owner.all('/v1/artifacts')).toEqual([]);
}

async function expectRanges(artifact, api = owner) {
  const etag = `"${artifact.sha256}"`;
  for (const [headers, ...expected] of [
    [{}, 200, null, '0123456789'],
    [{ range: 'bytes=2-4' }, 206, 'bytes 2-4/10', '234'],
    [{ range: 'bytes=7-' }, 206, 'bytes 7-9/10', '789'],
    [{ range: 'bytes=-2', 'if-range': etag }, 206, 'bytes 8-9/10', '89'],
    [{ range: 'bytes=-99' }, 206, 'bytes 0-9/10', '0123456789'],
    [{ range: 'bytes=2-4', 'if-range': '"other"' }, 200, null, '0123456789'],
    [{ range: 'pages=1' }, 200, null, '0123456789'],
    [{ range: 'bytes=10-' }, 416, 'bytes */10', expect.stringContaining('range_not_satisfiable')],
    [{ 'if-none-match': etag }, 304, null, ''],
  ]) {
    const answer = await download(artifact, headers, api);
    expect([
      headers,
      answer.status,
      answer.headers.get('content-range'),
      await answer.text(),
    ]).toEqual([headers, ...expected]);
  }
}

describe('an upload with an idempotency key', () => {
  const keyed = { idempotencyKey: 'k' };

  it('is stored once, and no other file takes its place', async () => {
    const first = await upload('one', keyed);
    expect(await upload('one', keyed)).toEqual(first);
    for (const [bytes, name] of [
      ['two', 'notes.txt'],
      ['one', 'other.txt'],
    ])
      await expect(upload(bytes, { ...keyed, name })).rejects.toMatchObject({
        code: 'idempotency_key_reused',
      });
    expect(await owner.all('/v1/artifacts')).toEqual([first]);
    expect(await (await download(first)).text()).toBe('one');
    expect((await upload('one', keyed, await server.newOwner())).id).not.toBe(first.id);
  });

  it('takes over from an attempt that hangs', async () => {
    const hanging = await begin(owner, '', server, { 'idempotency-key': 'k' });
    const stored = await upload('one', keyed);
    expect(await hanging.finish()).toBe(503);
    expect(await upload('one', keyed)).toEqual(stored);
    expect(await owner.all('/v1/artifacts')).toEqual([stored]);
    expect(files()).not.toContain(hanging.id);
  });

  it('is stored once when its repeats race', async () => {
    await Promise.allSettled(Array.from({ length: 6 }, () => upload('one', keyed)));
    const stored = await upload('one', keyed);
    expect(await owner.all('/v1/artifacts')).toEqual([stored]);
    expect(await (await download(stored)).text()).toBe('one');
    expect(await uploadsUnderWay()).toEqual([]);
  });
});

it('serves ranges of a file, as an attachment with a safe name, to its principal alone', async () => {
  const artifact = await upload('0123456789', { name: '../"résumé 履歴"\r\n.html' });
  expect(artifact).toMatchObject({
    bytes: 10,
    sha256: sha256('0123456789'),
    mediaType: 'text/html',
  });
  await expectRanges(artifact);
  expect(Object.fromEntries((await download(artifact)).headers)).toMatchObject({
    etag: `"${artifact.sha256}"`,
    'content-disposition': expect.stringMatching(
      /^attachment; .*filename\*=UTF-8''_r%C3%A9sum%C3%A9%20%E5%B1%A5%E6%AD%B4___.html$/,
    ),
    'content-security-policy': expect.stringContaining('sandbox'),
    'x-content-type-options': 'nosniff',
  });
  expect(await (await download(await upload(''))).text()).toBe('');

  const [stranger, blind] = [
    await server.newOwner(),
    await owner.newDevice('blind', without('artifact.read')),
  ];
  expect([
    (await download(artifact, {}, stranger)).status,
    (await download(artifact, {}, blind)).status,
  ]).toEqual([404, 403]);
  for (const [api, status] of [
    [stranger, 404],
    [blind, 403],
  ]) {
    const { id } = await api.openSession({ agent: 'plain' });
    expect(
      (
        await api.post(`/v1/sessions/${id}/messages`, {
          content: 'see',
          attachments: [artifact.id],
        })
      ).status,
    ).toBe(status);
  }
  await expect(upload('x', { sessionId: (await plain()).id }, stranger)).rejects.toMatchObject({
    status: 404,
  });

  rmSync(path.join(folder(), artifact.id));
  expect(await (await download(artifact)).json()).toMatchObject({ code: 'artifact_bytes_missing' });
});

it('moves a file with secrets unchanged, and shows them to no agent, prompt or log', async () => {
  const GH_TOKEN = 'known-to-the-device';
  const desk = await Daemon.start(await owner.newDevice('desk'), {
    flags: ['--shell', '--shell-env', 'GH_TOKEN'],
    env: { GH_TOKEN },
  });
  const { token } = owner;
  const key =
    server.env.THROUGHLINE_SECRET ??
    readFileSync(path.join(server.env.THROUGHLINE_DATA_DIR, 'deployment.key'), 'utf8').trim();
  const session = await plain();
  const use = async (tool, args) => (await owner.say(session, call(tool, args))).calls[0];
  const move = async (name, bytes) => {
    writeFileSync(path.join(desk.folder, name), bytes);
    const { artifactId } = (await use('device.desk.upload_file', { path: name })).output;
    await use('device.desk.download_file', { artifactId, path: 'copy' });
    expect(readFileSync(path.join(desk.folder, 'copy')).equals(Buffer.from(bytes))).toBe(true);
    return artifactId;
  };
  const ours = await move('ours', `TOKEN=${token} KEY=${key} END`);
  const devices = await move('devices', Buffer.from(`\ufeffGH=${GH_TOKEN}`, 'utf16le'));

  expect((await use('artifact.read', { id: ours })).output.text).toBe(
    'TOKEN=[secret] KEY=[secret] END',
  );
  expect((await use('artifact.read', { id: ours, offset: 9 })).output.text).toBe(
    '[secret] KEY=[secret] END',
  );
  expect((await use('artifact.read', { id: devices })).error).toMatch(/can only be downloaded/);
  const chat = await owner.openSession();
  await owner.expect(202, 'POST', `/v1/sessions/${chat.id}/messages`, {
    content: 'Look',
    attachments: [ours, devices],
  });
  const request = await model.next();
  request.text('Seen.').finish();
  const seen = JSON.stringify([request.body, await server.root.stream(`session-${session.id}`)]);
  expect(JSON.stringify(request.body)).toMatch(/TOKEN=\[secret\].*can only be downloaded/);
  for (const secret of [token, key, GH_TOKEN]) expect(seen).not.toContain(secret);
});

it("moves 100 MB between two devices by tool calls, while the core's memory stays flat", async () => {
  const [from, to] = await Promise.all(
    ['desk', 'laptop'].map(async (name) => Daemon.start(await owner.newDevice(name))),
  );
  const bytes = randomBytes(100 * MIB);
  const session = await plain();
  const move = async (name) => {
    const [sent] = (await owner.say(session, call('device.desk.upload_file', { path: name })))
      .calls;
    const { artifactId } = sent.output;
    return (
      await owner.say(
        session,
        call('device.laptop.download_file', { artifactId, path: `in/${name}` }),
      )
    ).calls[0];
  };
  const residentMib = async () => {
    const answer = await fetch(`${server.url}/metrics`, {
      headers: { authorization: `Bearer ${server.root.token}` },
    });
    return /^process_resident_memory_bytes (\d+)/m.exec(await answer.text())[1] / MIB;
  };
  // The first transfer brings the allocator to its working size.
  writeFileSync(path.join(from.folder, 'first.bin'), bytes.subarray(0, 30 * MIB));
  await move('first.bin');

  writeFileSync(path.join(from.folder, 'film.bin'), bytes);
  const resident = [await residentMib()];
  let result;
  const moving = move('film.bin').then((it) => (result = it));
  await Promise.race([moving, until(async () => (resident.push(await residentMib()), result))]);
  expect(result).toMatchObject({ outcome: 'succeeded', output: { sha256: sha256(bytes) } });
  expect(readFileSync(path.join(to.folder, 'in/film.bin')).equals(bytes)).toBe(true);
  expect(Math.max(...resident) - resident[0]).toBeLessThan(60);
  expect(JSON.stringify(await server.root.stream(`session-${session.id}`)).length).toBeLessThan(
    100_000,
  );

  const [film, first] = await owner.all(`/v1/artifacts?sessionId=${session.id}`);
  const altered = await upload('as it was stored', { sessionId: session.id });
  writeFileSync(path.join(folder(), altered.id), 'as it is altered');
  const { calls } = await owner.say(
    session,
    call('device.laptop.download_file', { artifactId: altered.id, path: 'bad' }),
  );
  expect([calls[0].error, readdirSync(to.folder)]).toEqual([
    expect.stringContaining('SHA-256'),
    ['in'],
  ]);

  const lost = await owner.newDevice('lost');
  const cut = await download(film, {}, lost);
  await owner.revoke(lost);
  await until(async () => (await owner.read(`/v1/devices/${lost.id}`)).status === 'revoked');
  await expect(cut.arrayBuffer()).rejects.toThrow();

  await owner.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
  for (const artifact of [film, first, altered]) await expectNothingLeftOf(artifact);
  expect(await server.root.stream(`artifact-${film.id}`)).toMatchObject([
    { type: 'artifact.deleted' },
  ]);
});

it('gives a model an excerpt of a large output, and the rest as it asks', async () => {
  const output = `${'é'.repeat(8191)}x€${'y'.repeat(30_000)}the end`;
  await (await owner.newDevice('laptop')).attach(undefined, () => ({ ok: true, output }));
  const runId = await owner.submit(await owner.openSession(), 'look');
  (await model.next()).call('look', {}).finish();
  let exchange = await model.next();
  const [{ excerpt, wholeOutputIsArtifact: artifact }] = exchange.results;
  expect(excerpt).toMatch(/^é{1000,2000}[^y]*$/);
  expect(await (await download(artifact)).text()).toBe(output);

  let text = '';
  for (let offset = 0; offset !== null;) {
    exchange.call('artifact__read', { id: artifact.id, offset }).finish();
    exchange = await model.next();
    const { trust, output: part } = exchange.results.at(-1);
    expect(trust).toBe('EXTERNAL_UNTRUSTED');
    [text, offset] = [text + part.text, part.nextOffset];
  }
  exchange.text('Done.').finish();
  expect([text, (await owner.finished(runId)).status]).toEqual([output, 'COMPLETED']);
});

it('tells the model of an attachment, whose label the session takes on', async () => {
  for (const [trust, tainted] of [
    ['USER', false],
    [undefined, true],
  ]) {
    const [session, { id }] = [await owner.openSession(), await upload('private words', { trust })];
    await owner.post(`/v1/sessions/${session.id}/messages`, { content: 'see', attachments: [id] });
    const exchange = await model.next();
    exchange.text('Seen.').finish();
    expect(exchange.beside.attachments).toMatchObject([
      { id, text: 'private words', trust: trust ?? 'EXTERNAL_UNTRUSTED' },
    ]);
    expect((await owner.all(`/v1/sessions/${session.id}/messages`))[0].attachments).toEqual([
      { id, name: 'notes.txt', mediaType: 'text/plain', bytes: 13 },
    ]);
    expect((await owner.read(`/v1/sessions/${session.id}`)).tainted).toBe(tainted);
  }
});

it('lets an agent make a file, and read none of an unknown format', async () => {
  const [session, { id }] = [await plain(), await upload([0x89, 0x50, 0xff, 0])];
  const { calls } = await owner.say(
    session,
    [
      call('artifact.create', { name: 'plan.md', text: '# Plan' }),
      call('artifact.read', { id }),
    ].join('\n'),
  );
  expect(await (await download(calls[0].output)).text()).toBe('# Plan');
  expect(calls[1]).toMatchObject({
    outcome: 'failed',
    error: expect.stringContaining('binary data'),
  });
});

describe('artifact.read', () => {
  const read = async ({ id }, offset = 0) =>
    (await owner.say(await plain(), call('artifact.read', { id, offset }))).calls[0];
  const text = `${'Zürich '.repeat(2500)}end`;

  it.each([
    ['UTF-16', () => Buffer.from(`\ufeff${text}`, 'utf16le'), undefined],
    ['Windows-1252', () => Buffer.from(text, 'latin1'), undefined],
    ['Word', () => docxWith(text), 'Word'],
  ])('gives %s in parts', async (format, bytes, mark) => {
    const artifact = await upload(await bytes());
    const parts = [];
    for (let offset = 0; offset !== null; offset = parts.at(-1).nextOffset)
      parts.push((await read(artifact, offset)).output);
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.map((part) => part.text).join('')).toBe(text);
    expect(parts.map((part) => part.extractedFrom)).toEqual(parts.map(() => mark));
    for (const { warning } of parts)
      expect(/as UTF-8/.test(warning)).toBe(format === 'Windows-1252');
  });

  it('extracts a PDF once, and no longer gives it when it is erased', async () => {
    const artifact = await upload(pdfWith('The rent is 900.'));
    const output = { extractedFrom: 'PDF', text: 'The rent is 900.', nextOffset: null };
    expect(await read(artifact)).toMatchObject({ output, trust: 'EXTERNAL_UNTRUSTED' });
    rmSync(path.join(folder(), artifact.id));
    expect(await read(artifact)).toMatchObject({ output });
    await owner.expect(204, 'DELETE', `/v1/artifacts/${artifact.id}`);
    expect(await read(artifact)).toMatchObject({ outcome: 'failed', output: null });
  });

  it('gives the end of a long log', async () => {
    const artifact = await upload(`${'a'.repeat(5 * MIB)}the end`);
    expect((await read(artifact, 5 * MIB)).output).toMatchObject({ text: 'the end' });
  });

  it('gives an image as a file, once its bytes are back', async () => {
    const bytes = await photo({ width: 64, height: 48 });
    const artifact = await upload(bytes, { name: 'cat.jpg' });
    rmSync(path.join(folder(), artifact.id));
    expect((await read(artifact)).error).toMatch(/lacks the bytes/);
    writeFileSync(path.join(folder(), artifact.id), bytes);
    expect(await read(artifact)).toMatchObject({
      outcome: 'succeeded',
      files: [{ id: artifact.id, name: 'cat.jpg', mediaType: 'image/jpeg' }],
    });
  });
});

it('keeps files from guests, and the label USER from a device that only lends tools', async () => {
  const { id } = await upload('private words');
  const { calls } = await owner.say(await plain(), call('artifact.read', { id }), 'GUEST');
  expect(calls).toMatchObject([{ outcome: 'failed', output: null }]);
  const lender = await owner.newDevice('lender', ['artifact.write']);
  await expect(upload('x', { trust: 'USER' }, lender)).rejects.toMatchObject({ status: 403 });
});

it('gives a model that cannot read artifacts all of an output that fits', async () => {
  const output = 'y'.repeat(40_000);
  const laptop = await owner.newDevice('laptop', without('artifact.read'));
  await laptop.attach(undefined, () => ({ ok: true, output }));
  await laptop.submit(await laptop.openSession(), 'look');
  (await model.next()).call('look', {}).finish();
  const exchange = await model.next();
  exchange.text('Done.').finish();
  expect(exchange.results).toMatchObject([{ output }]);
});

it('answers a repeated message as at first, though its attachment is gone', async () => {
  const [session, { id }] = [await plain(), await upload('x')];
  const send = () =>
    owner.post(
      `/v1/sessions/${session.id}/messages`,
      { content: 'see', attachments: [id] },
      { 'idempotency-key': 'k' },
    );
  const { body } = await send();
  await owner.expect(204, 'DELETE', `/v1/artifacts/${id}`);
  expect(await send()).toMatchObject({ status: 202, body });
});

describe('an upload leaves nothing behind', () => {
  it('when it is cut', async () => {
    const broken = await begin();
    broken.sending.destroy();
    await expectNothingLeftOf(broken);
  });

  it('when it is too large, whether it says so first or not', async () => {
    const tooLarge = Buffer.alloc(100 * MIB + 1);
    expect(await owner.post('/v1/artifacts?name=x', tooLarge)).toMatchObject(
      problem(413, 'payload_too_large', /104857600/),
    );
    const broken = await begin();
    broken.sending.write(tooLarge);
    expect(await broken.finish()).toBe(413);
    await expectNothingLeftOf(broken);
  });

  it('when its device is revoked, or its session deleted, before it ends', async () => {
    const [lost, session] = [await owner.newDevice('lost'), await plain()];
    const revoked = await begin(lost);
    await owner.revoke(lost);
    expect(await revoked.finish()).toBe(401);
    await expectNothingLeftOf(revoked);

    const orphan = await begin(owner, `&sessionId=${session.id}`);
    await owner.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
    expect(await orphan.finish()).toBe(404);
    await expectNothingLeftOf(orphan);
  });
});

it('works from the command line and the chat', async () => {
  const [cwd, env] = [
    scratchFolder(),
    { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: owner.token },
  ];
  const cli = (...args) => new Throughline(['artifacts', ...args], env, { cwd }).ended();
  const file = scratchFile('a b.txt', 'hello');
  const [, id] = /as (\w+)/.exec((await cli('upload', file, '--name', '../up.txt')).stdout);
  expect((await cli('download', id)).stdout).toBe('Saved 5 B as up.txt.\n');
  expect(readFileSync(path.join(cwd, 'up.txt'), 'utf8')).toBe('hello');
  expect((await cli('download', id)).stderr).toMatch(/up.txt exists/);
  expect((await run(['chat', '--agent', 'plain'], env, `/attach ${file}\nsee\n`)).stdout).toMatch(
    /\+ a b.txt \(artifact/,
  );
});

(isExpected('seaweedfs') ? it : it.skip)(
  'keeps the bytes in an S3 store, for every node to serve and a backup to save',
  async () => {
    const { config, keys, read } = await startS3();
    const first = await Server.start({
      env: {
        S3_SECRET: config.secretAccessKey,
        THROUGHLINE_SECRET: 'one secret for both of the nodes',
      },
      config: {
        artifacts: { s3: { ...config, secretAccessKey: '${S3_SECRET}' } },
        limits: SHORT_LEASES,
      },
    });
    const second = await first.peer('gateway', { THROUGHLINE_DATA_DIR: scratchFolder() });
    const [here, there] = [first.root, first.root.at(second)];
    const bytes = randomBytes(3 * MIB);
    const session = await here.openSession();
    const [small, empty] = [await upload('0123456789', {}, here), await upload('', {}, here)];
    const large = await upload(bytes, { sessionId: session.id }, there);
    await expectRanges(small, there);
    expect(await (await download(empty, {}, there)).text()).toBe('');
    expect(sha256(Buffer.from(await (await download(large, {}, here)).arrayBuffer()))).toBe(
      sha256(bytes),
    );

    const backup = path.join(scratchFolder(), 'home.backup.gz');
    expect(await run(['backup', backup], first.env)).toMatchObject({ code: 0 });

    await begin(there, '', first);
    await second.process.stop('SIGKILL');
    await here.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
    await here.expect(204, 'DELETE', `/v1/artifacts/${empty.id}`);
    await until(async () => (await uploadsUnderWay(first)).length === 0);
    expect(await keys()).toEqual([`ours/${small.id}`]);
    expect(readdirSync(path.join(second.env.THROUGHLINE_DATA_DIR, 'spool'))).toEqual([]);

    second.env.S3_SECRET = 'a wrong secret';
    await second.boot();
    await expect(upload('x', {}, there)).rejects.toMatchObject({
      status: 503,
      message: expect.stringMatching(/S3 store failed.*signature/),
    });
    expect(second.logs.length).toBeGreaterThan(0);

    const artifacts = { s3: { ...config, prefix: 'restored/' } };
    const THROUGHLINE_CONFIG = scratchFile('config.yaml', JSON.stringify({ artifacts }));
    await run(['restore', backup], { ...(await newStorage()), THROUGHLINE_CONFIG });
    for (const it of [small, empty, large])
      expect(sha256(await read(`restored/${it.id}`))).toBe(it.sha256);
  },
);

// Last, since the server that it starts again ends with it.
it('clears what an upload has left when its server was killed', async () => {
  const broken = await begin();
  await server.process.stop('SIGKILL');
  expect(files()).toContain(broken.id);
  await server.boot();
  await expectNothingLeftOf(broken);
});
