import { randomBytes } from 'node:crypto';
import {
  cpSync,
  existsSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { Client } from '#libs/client';
import { collect } from '#libs/eventing';
import { call, problem } from '../support/api';
import { FakeDevice, TOOLS, silence } from '../support/fake-device';
import { examplesIn } from '../support/manual';
import { Throughline, run } from '../support/processes';
import { tapRequests } from '../support/request-tap';
import { scratchFile, scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { newStorage, openLog } from '../support/stores';
import { until } from '../support/until';

const THROUGHLINE_SECRET = 'the deployment key of production';
const withoutPositions = (events) => events.map(({ position: _, ...event }) => event);

let production, laptop, file, log, sessions, runs;
beforeAll(async () => {
  production = await Server.start({ env: { THROUGHLINE_SECRET } });
  const { root } = production;
  laptop = await root.newDevice('laptop');
  const link = await laptop.attach(TOOLS, silence);
  const erased = await root.openSession();
  await root.expect(204, 'DELETE', `/v1/sessions/${erased.id}`);
  runs = [
    (await root.say(await root.openSession(), call('device.laptop.save'))).id,
    await root.submit(await root.openSession({ mode: 'auto' }), call('device.laptop.save')),
  ];
  await link.gets('call');
  file = path.join(scratchFolder(), 'log.jsonl.gz');
  await run(['audit', 'export', file], production.env);
  [log, sessions] = [
    withoutPositions(await root.all('/v1/audit/events')),
    await root.all('/v1/sessions'),
  ];
});

const elsewhere = async (more = {}) => ({
  ...(await newStorage()),
  THROUGHLINE_DATA_DIR: scratchFolder(),
  THROUGHLINE_PORT: '1',
  ...more,
});
const serve = ({ THROUGHLINE_PORT: _, ...env }) => Server.start({ env });

it("lets a developer rebuild production's projections in a copy that does nothing", async () => {
  const env = await elsewhere();
  const { THROUGHLINE_DATA_DIR } = production.env;
  expect((await run(['audit', 'import', file], { ...env, THROUGHLINE_DATA_DIR })).stderr).toMatch(
    /another log's token/,
  );
  expect(await run(['audit', 'import', file], env)).toMatchObject({ code: 0 });
  expect((await run(['projections', 'rebuild', '--all'], env)).stdout).toMatch(/Rebuilt.*sessions/);
  expect(await run(['projections', 'verify'], env)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/sessions: all 2 rows/),
  });
  expect((await run(['audit', 'import', file], env)).stderr).toMatch(/in use already/);

  // Not even production's key makes it live.
  const copy = await serve({ ...env, THROUGHLINE_SECRET });
  const { root } = copy;
  expect(await root.all('/v1/sessions')).toEqual(sessions);
  const [approval] = await root.all('/v1/approvals?status=pending');
  expect(await root.resolve(approval.id, 'approve')).toMatchObject(
    problem(403, 'forbidden', /read-only/),
  );
  expect(await production.root.at(copy).get('/v1/me')).toMatchObject(
    problem(401, 'unauthenticated'),
  );
  const stray = await FakeDevice.connect(copy);
  stray.send({ type: 'hello', token: laptop.token, tools: TOOLS });
  expect((await stray.closes()).code).toBe(4401);
  await copy.process.stop();
  expect(withoutPositions(await root.at(await serve(env)).all('/v1/audit/events'))).toEqual(log);
});

it('restores a backup with the deployment key, and leaves no run or call open', async () => {
  const env = await elsewhere();
  const restore = (secret, from = file) =>
    run(['audit', 'import', from, '--restore'], { ...env, THROUGHLINE_SECRET: secret });
  expect((await restore(undefined)).stderr).toMatch(/needs the deployment key/);
  expect((await restore('x'.repeat(32))).stderr).toMatch(/another deployment key/);
  const part = path.join(scratchFolder(), 'part.jsonl');
  await run(['audit', 'export', part, '--device', 'laptop'], production.env);
  expect((await restore(THROUGHLINE_SECRET, part)).stderr).toMatch(/whole log/);
  const edited = scratchFile('edited', readFileSync(part, 'utf8').replace('"laptop"', '"other"'));
  expect((await run(['audit', 'import', edited], env)).stderr).toMatch(
    /Nothing was imported.*device-\w+, revision 0/,
  );

  // As an interrupted restore leaves it.
  const store = await openLog(env);
  await store.setPartial(true);
  await store.preparePage(log.slice(0, 7), ({ revision }) => revision === 0)();
  expect(await restore(THROUGHLINE_SECRET)).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/revocations included/),
  });

  const restored = await serve({ ...env, THROUGHLINE_SECRET });
  const root = production.root.at(restored);
  const link = await laptop.at(restored).attach();
  for (const runId of runs)
    expect(await root.read(`/v1/runs/${runId}`)).toMatchObject({
      status: 'CANCELLED',
      calls: [{ outcome: 'uncertain' }],
    });
  expect((await root.say(sessions[0], call('device.laptop.look'))).calls[0].outcome).toBe(
    'succeeded',
  );
  expect(link.calls).toHaveLength(1);

  const again = path.join(scratchFolder(), 'again.jsonl');
  await root.expect(200, 'POST', '/v1/audit/seals');
  await run(['audit', 'export', again], {
    THROUGHLINE_URL: restored.url,
    THROUGHLINE_TOKEN: root.token,
  });
  const key = scratchFile('key.pem', (await production.root.read('/v1/audit/seals')).publicKey);
  expect((await run(['audit', 'verify', again, '--key', key])).stdout).toMatch(
    /verified[^]*^Events after the last seal: 0\./m,
  );
});

describe('a backup', () => {
  const PHOTO = randomBytes(200_000);
  const CREDENTIAL = 'the password of the laptop';
  let root, other, photo, empty, secret, backup, made;

  const upload = (api, bytes, options = {}) =>
    new Client(api.url, api.token).uploadArtifact(Buffer.from(bytes), {
      name: 'a.bin',
      ...options,
    });
  const bytesAt = async ({ url, token }, route) => {
    const response = await fetch(url + route, { headers: { authorization: `Bearer ${token}` } });
    return Buffer.from(await response.arrayBuffer());
  };
  const download = (api, { id }) => bytesAt(api, `/v1/artifacts/${id}/content`);
  const blobOf = ({ id }, env = production.env) =>
    path.join(env.THROUGHLINE_DATA_DIR, 'artifacts', id);
  const linesIn = (name) => readFileSync(name, 'utf8').trimEnd().split('\n').map(JSON.parse);
  const artifactsIn = (name) => [...new Set(linesIn(name).flatMap((it) => it.artifact ?? []))];
  const newName = () => path.join(scratchFolder(), 'home.backup');
  /** As from cron, with none of the server's other variables. */
  const shell = (THROUGHLINE_URL = production.url) => ({
    THROUGHLINE_URL,
    THROUGHLINE_TOKEN: root.token,
    THROUGHLINE_SECRET,
  });
  function copyOfBackup(change = (text) => text) {
    const name = newName();
    writeFileSync(name, change(readFileSync(backup, 'utf8')));
    cpSync(`${backup}.key`, `${name}.key`);
    return name;
  }

  beforeAll(async () => {
    [root, other] = [production.root, await production.newOwner()];
    const make = async (list, body) => (await root.expect(201, 'POST', `/v1/${list}`, body)).id;
    const schedule = { prompt: 'Water the plants', at: '2100-01-01T00:00:00Z' };
    for (const [list, body, status] of [
      ['memories', { text: 'The spare key is under the mat.' }, 200],
      ['schedules', schedule, 204],
    ]) {
      await make(list, body);
      await root.expect(status, 'DELETE', `/v1/${list}/${await make(list, body)}`);
    }
    await root.expect(204, 'DELETE', `/v1/artifacts/${(await upload(root, 'erased')).id}`);
    photo = await upload(other, PHOTO, { sessionId: (await other.openSession()).id });
    empty = await upload(root, '');
    secret = await upload(root, CREDENTIAL, { holdsSecret: 'true' });
    backup = newName();
    made = await run(['backup', backup], shell());
  });

  it('is private, verifies, and gives an auditor no secret', async () => {
    expect(made).toMatchObject({ code: 0, stdout: expect.stringContaining(`${backup}.key`) });
    for (const name of [backup, `${backup}.key`]) expect(statSync(name).mode & 0o777).toBe(0o600);
    const key = scratchFile('key.pem', (await root.read('/v1/audit/seals')).publicKey);
    expect((await run(['audit', 'verify', backup, '--key', key])).stdout).toMatch(
      /verified[^]*last seal: 0\.[^]*holds 3 artifacts[^]*credential: 1/,
    );
    const script = scratchFile('check.mjs', examplesIn('reference/export-format.md', 'js')[0]);
    expect(await new Throughline([backup, key], {}, { script }).ended()).toMatchObject({ code: 0 });

    const decoded = linesIn(backup).map((it) =>
      Buffer.from(it.base64 ?? it.settings ?? '', 'base64'),
    );
    const served = await bytesAt(root, `/v1/audit/artifacts/${secret.id}/content`);
    expect(served).toHaveLength(CREDENTIAL.length);
    const all = Buffer.concat([readFileSync(backup), ...decoded, served]);
    expect([THROUGHLINE_SECRET, root.token, CREDENTIAL].filter((it) => all.includes(it))).toEqual(
      [],
    );
  });

  it('brings everything back on a new machine, also after an interruption, and only once', async () => {
    const env = await elsewhere();
    // A file in place of the folder of artifacts stops the restore after its events.
    writeFileSync(path.dirname(blobOf(photo, env)), '');
    expect(await run(['restore', backup], env)).toMatchObject({ code: 1 });
    expect((await run(['serve'], env)).stderr).toMatch(/unfinished copy.*"restore"/);
    rmSync(path.dirname(blobOf(photo, env)));
    cpSync(blobOf(empty), blobOf(empty, env));
    writeFileSync(blobOf(photo, env), PHOTO.subarray(0, 1000));
    const { stdout } = await run(['restore', backup], env);
    expect(stdout).toMatch(
      /^Restored \d+ events and 3 artifacts[^]*settings\.sh && throughline serve/,
    );
    expect(readFileSync(path.join(env.THROUGHLINE_DATA_DIR, 'restored/config.yaml'))).toEqual(
      readFileSync(production.env.THROUGHLINE_CONFIG),
    );

    const restored = await serve(env);
    for (const list of ['/v1/memories', '/v1/schedules', '/v1/artifacts'])
      expect(await restored.root.all(list)).toEqual(await root.all(list));
    expect(await download(other.at(restored), photo)).toEqual(PHOTO);
    expect(String(await download(restored.root, secret))).toBe(CREDENTIAL);
    expect(await download(restored.root, empty)).toHaveLength(0);
    await laptop.at(restored).attach();
    expect((await run(['restore', backup], env)).stderr).toMatch(/in use already/);
  });

  it('is neither made nor restored without its key, and replaces no other deployment', async () => {
    const name = newName();
    const keyless = { ...shell(), THROUGHLINE_SECRET: undefined };
    expect((await run(['backup', name], keyless)).stderr).toMatch(/cannot be restored without/);
    expect((await run(['backup', name, '--key-file', name], shell())).stderr).toMatch(
      /another file/,
    );
    expect(readdirSync(path.dirname(name))).toEqual([]);

    const foreign = copyOfBackup((text) => text.replace(log[0].hash, '0'.repeat(64)));
    expect((await run(['backup', foreign], shell())).stderr).toMatch(/of another deployment/);
    const env = await elsewhere();
    rmSync(`${foreign}.key`);
    expect((await run(['restore', foreign], env)).stderr).toMatch(/needs the deployment key/);
    const own = path.join(env.THROUGHLINE_DATA_DIR, 'deployment.key');
    writeFileSync(own, 'the key of another deployment');
    expect((await run(['restore', backup], env)).stderr).toMatch(/left as it is/);
    expect(readFileSync(own, 'utf8')).toBe('the key of another deployment');
  });

  it('names a damaged artifact, and restores the rest if asked', async () => {
    const damaged = copyOfBackup((text) =>
      text.replace(RegExp(`("${secret.id}","offset":0,"base64":").{8}`), '$1AAAAAAAA'),
    );
    const env = await elsewhere();
    const named = expect.stringMatching(`${secret.id}.*altered`);
    expect(await run(['restore', damaged], env)).toMatchObject({ code: 1, stderr: named });
    expect(await run(['restore', damaged, '--skip-damaged'], env)).toMatchObject({
      code: 0,
      stderr: named,
    });
    expect([photo, secret].map((it) => existsSync(blobOf(it, env)))).toEqual([true, false]);
  });

  it('leaves the last good one alone when the store has lost a file, or when it is stopped', async () => {
    const name = copyOfBackup();
    const [lost, shortened] = [await upload(root, 'lost'), await upload(root, 'shortened')];
    rmSync(blobOf(lost));
    writeFileSync(blobOf(shortened), 'short');
    expect(await run(['backup', name], shell())).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(`${lost.id}.*missing.*\n.*${shortened.id}.*has 5 bytes`),
    });
    expect(artifactsIn(`${name}.incomplete`)).toEqual([photo.id, empty.id, secret.id]);
    for (const { id } of [lost, shortened]) await root.expect(204, 'DELETE', `/v1/artifacts/${id}`);

    let isDownloading;
    const url = await tapRequests(production, async (route) => {
      isDownloading = route.includes(empty.id);
      if (isDownloading) await new Promise(() => undefined);
    });
    const command = new Throughline(['backup', name], shell(url));
    await until(() => isDownloading);
    expect(await command.stop('SIGINT')).toMatchObject({ code: 1 });
    expect(readFileSync(name).equals(readFileSync(backup))).toBe(true);
    expect(readdirSync(path.dirname(name)).filter((it) => it.includes('partial'))).toEqual([]);
  });

  it('holds what is uploaded while it runs, and nothing that is erased meanwhile', async () => {
    const session = await root.openSession({ title: 'hush-hush' });
    const fetched = await upload(root, 'one', { name: 'hush-hush', sessionId: session.id });
    const pending = await upload(root, 'two', { name: 'hush-hush' });
    let late,
      cuts = 0;
    const url = await tapRequests(production, async (route) => {
      if (route.includes(photo.id) && cuts++ === 0) return 'cut';
      if (!route.includes(pending.id)) return;
      await root.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
      await root.expect(204, 'DELETE', `/v1/artifacts/${pending.id}`);
      late = await upload(root, 'three');
    });
    const name = newName();
    expect(await run(['backup', name], shell(url))).toMatchObject({ code: 0 });
    expect(cuts).toBe(2);
    expect(artifactsIn(name)).toEqual([photo.id, empty.id, secret.id, late.id]);
    expect(readFileSync(name, 'utf8')).toContain(fetched.id);
    expect(readFileSync(name, 'utf8')).not.toContain('hush-hush');
    expect(await run(['audit', 'verify', name])).toMatchObject({ code: 0 });
  });

  it('restores no erased content from an export that was read across an erasure', async () => {
    const { id } = await root.expect(201, 'POST', '/v1/memories', { text: 'hush-hush' });
    const before = await root.all('/v1/audit/events');
    await root.expect(200, 'DELETE', `/v1/memories/${id}`);
    const later = (await root.all('/v1/audit/events')).filter(
      (it) => it.position > before.at(-1).position,
    );
    const events = [...before, ...later];
    const header = {
      ...linesIn(backup)[0],
      version: 1,
      events: events.length,
      settings: undefined,
    };
    const env = await elsewhere();
    const name = copyOfBackup(() => [header, ...events].map((it) => JSON.stringify(it)).join('\n'));
    expect((await run(['restore', name], env)).stderr).toMatch(/lacks the bytes[^]*no settings/);
    const stored = await collect((await openLog(env)).read(`memory-${id}`));
    expect(stored.map(({ type }) => type)).toEqual(['memory.deleted']);
  });

  it("is an export with artifacts, whose parts hold only their own streams' files", async () => {
    const name = newName();
    for (const part of [
      ['--principal', other.principalId],
      ['--session', photo.sessionId],
    ]) {
      await run(['audit', 'export', name, '--with-artifacts', ...part], shell());
      expect(artifactsIn(name)).toEqual([photo.id]);
    }
    const env = await elsewhere();
    expect((await run(['audit', 'import', name], env)).stdout).toMatch(/and 1 artifact /);
    expect(readFileSync(blobOf(photo, env))).toEqual(PHOTO);
  });

  it('exports a session with the files that were only attached to it', async () => {
    const [name, { id }] = [newName(), await other.openSession()];
    const message = { content: 'Look', attachments: [photo.id] };
    await other.expect(202, 'POST', `/v1/sessions/${id}/messages`, message);
    await run(['audit', 'export', name, '--with-artifacts', '--session', id], shell());
    expect(artifactsIn(name)).toEqual([photo.id]);
  });
});
