import { readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { chain, collect } from '#libs/eventing';
import { ALL_SCOPES, call, problem, without } from '../support/api';
import { examplesIn } from '../support/manual';
import { Throughline, run } from '../support/processes';
import { scratchFile, scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { openLog } from '../support/stores';
import { range, until } from '../support/until';

let server, root, owner, laptop, phone, session, callId, audit;
beforeAll(async () => {
  server = await Server.start();
  root = server.root;
  const { token } = await root.expect(201, 'POST', '/v1/keys', {
    name: 'auditor',
    roles: ['auditor'],
  });
  audit = Object.assign((...args) => run(['audit', ...args], audit.env), {
    env: { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: token },
  });
});

/** The phone asks, the owner's key approves, and the laptop saves. */
beforeEach(async () => {
  owner = await server.newOwner();
  [laptop, phone] = [await owner.newDevice('laptop'), await owner.newDevice('phone')];
  await laptop.attach();
  session = await phone.openSession({ title: 'hush title' });
  const waiting = await phone.say(session, call('device.laptop.save', { text: 'hush \u001b[2J' }));
  await owner.resolve(waiting.suspension.approvalId, 'approve', 'hush reason');
  [{ id: callId }] = (await owner.finished(waiting.id)).calls;
});

const linesOf = (text) =>
  text
    .trimEnd()
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const seal = () => root.expect(200, 'POST', '/v1/audit/seals');
const newPath = (name) => path.join(scratchFolder(), name);
const verify = (file, ...flags) => run(['audit', 'verify', file, ...flags]);

async function exported(...flags) {
  const file = newPath('log.jsonl');
  expect(await audit('export', file, ...flags)).toMatchObject({ code: 0 });
  const key = scratchFile('key.pem', (await root.read('/v1/audit/seals')).publicKey);
  return { file, key, events: linesOf(readFileSync(file, 'utf8')).slice(1) };
}

describe('replay', () => {
  it('merges streams into one order, and filters it', async () => {
    const log = await root.all('/v1/audit/events');
    const streams = [`session-${session.id}`, `device-${laptop.id}`];
    expect(linesOf((await audit('replay', '--json')).stdout)).toEqual(log);
    expect(linesOf((await audit('replay', '--json', ...streams)).stdout)).toEqual(
      log.filter(({ stream }) => streams.includes(stream)),
    );

    const types = ['session.opened', 'device.registered'];
    const repeated = await audit('replay', '--json', ...types.flatMap((type) => ['--type', type]));
    expect(linesOf(repeated.stdout)).toEqual(log.filter(({ type }) => types.includes(type)));

    const typesFor = async (query) =>
      (await root.all(`/v1/audit/events?${query}`, 2)).map(({ type }) => type);
    expect(await typesFor(`deviceId=${laptop.id}`)).toEqual([
      'principal.slug_claimed',
      'device.registered',
      'device.attached',
      'approval.requested',
      'tool.dispatched',
      'tool.settled',
      'session.tainted',
    ]);
    expect(await typesFor(`sessionId=${session.id}&type=approval.*,run.completed`)).toEqual([
      'approval.requested',
      'approval.resolved',
      'run.completed',
    ]);
    const { at } = log.findLast(({ type }) => type === 'approval.resolved');
    expect(await typesFor(`principalId=${owner.principalId}&since=${at}&until=${at}`)).toContain(
      'approval.resolved',
    );
    expect(await typesFor(`principalId=${owner.principalId}&until=2020-01-01T00:00:00Z`)).toEqual(
      [],
    );
    expect(await root.get('/v1/audit/events?since=yesterday')).toMatchObject(
      problem(400, 'invalid_request', /^since must be an instant/),
    );

    const { stdout } = await audit('replay', '--session', session.id, '--since', '2 hours ago');
    for (const line of [
      `@\\d+ "hush title" +message.added +by device "phone" ${phone.id} role=user`,
      `tool.dispatched .* device="laptop" ${laptop.id}`,
    ])
      expect(stdout).toMatch(new RegExp(line));
    expect(stdout).not.toContain('\u001b');
    expect(await audit('replay', '--type', 'approval')).toMatchObject({
      stdout: '',
      stderr: expect.stringMatching(/^No event matches.*approval\.\*/),
    });
    expect(await audit('replay', '--since', '3/4')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/is not a time/),
    });
  });

  it('follows live until its reader is revoked', async () => {
    const key = await root.expect(201, 'POST', '/v1/keys', { name: 'brief', roles: ['auditor'] });
    const following = new Throughline(
      ['audit', 'replay', '--follow', '--principal', owner.principalId],
      { ...audit.env, THROUGHLINE_TOKEN: key.token },
    );
    await following.prints(/run.completed/);
    await owner.revoke(phone);
    await following.prints(/device.revoked/);
    await root.expect(200, 'POST', `/v1/keys/${key.id}/revoke`);
    await owner.revoke(laptop);
    expect((await following.ended()).stdout.match(/device.revoked/g)).toHaveLength(1);
  });
});

it('shows a device and a session as they were', async () => {
  const before = new Date().toISOString();
  await until(() => new Date().toISOString() > before);
  await owner.setScopes(laptop, ['run.read', 'run.write']);
  await root.expect(200, 'PUT', `/v1/principals/${owner.principalId}/scopes`, {
    scopes: without('run.write'),
  });
  const state = async (...flags) => JSON.parse((await audit('state', '--json', ...flags)).stdout);

  expect(await state('--device', laptop.id, '--at', before)).toMatchObject({
    scopes: ALL_SCOPES,
    presence: 'online',
    revision: 1,
  });
  expect(await state('--device', laptop.id, '--revision', '2')).toMatchObject({
    effectiveScopes: ['run.read', 'run.write'],
  });
  expect(await state('--device', laptop.id)).toMatchObject({ effectiveScopes: ['run.read'] });
  const { id } = await owner.newDevice('only one', []);
  expect(await state('--device', 'only-one')).toMatchObject({ id });
  expect((await audit('state', '--device', laptop.id, '--at', 'last tuesday')).stderr).toMatch(
    /did not exist then/,
  );

  const { revision } = (await root.stream(`session-${session.id}`)).find(
    ({ type }) => type === 'run.suspended',
  );
  expect(await state('--session', session.id, '--revision', String(revision))).toMatchObject({
    tainted: false,
    messages: 1,
    activeRun: { status: 'WAITING_FOR_APPROVAL', openCalls: [callId] },
  });
  expect(await state('--session', session.id)).toMatchObject({
    tainted: true,
    messages: 2,
    activeRun: null,
  });
});

it('explains a call', async () => {
  const { stdout } = await audit('explain', callId);
  for (const line of [
    `Asked by +device "phone" ${phone.id}, with the trust USER`,
    `Session +"hush title" ${session.id}`,
    'Gate +ask by the mode layer',
    '  posture +allow',
    'Approval +approved by key "owner" .*hush reason',
    `Grants read .*device-${laptop.id}@1`,
    `Sent to +device "laptop" ${laptop.id}`,
    'Outcome +succeeded',
    'Came back +{"text":"hush',
  ])
    expect(stdout).toMatch(new RegExp(`^${line}`, 'm'));
});

describe('an export', () => {
  it('verifies with no server, also after Windows or gzip, and by the manual alone', async () => {
    const memory = await owner.expect(201, 'POST', '/v1/memories', { text: 'to be erased' });
    await owner.expect(200, 'DELETE', `/v1/memories/${memory.id}`);
    await seal();
    await owner.revoke(phone);
    const { file, key, events } = await exported();
    expect(events).toEqual(await root.all('/v1/audit/events'));
    const text = readFileSync(file, 'utf8');
    const windows = `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`;
    const checked = await verify(file, '--key', key);
    expect(checked).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/verified[^]*^Events after the last seal: 1\./m),
    });
    for (const variant of [windows, Buffer.from(windows, 'utf16le'), gzipSync(windows)])
      expect((await verify(scratchFile('variant', variant), '--key', key)).stdout).toBe(
        checked.stdout,
      );

    const keyless = await verify(file);
    expect(keyless).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('origin not checked'),
    });
    expect(keyless.stdout).not.toMatch(/verified/i);

    const script = scratchFile('check.mjs', examplesIn('reference/export-format.md', 'js')[0]);
    const check = (log) => new Throughline([log, key], {}, { script }).ended();
    expect(await check(file)).toMatchObject({ code: 0 });
    expect(await check(scratchFile('edited', text.replace('hush', 'HUSH')))).toMatchObject({
      code: 1,
    });
  });

  it('says where it ends when it is cut off', async () => {
    const { file } = await exported();
    const text = readFileSync(file, 'utf8');
    for (const [cut, message] of [
      [text.slice(0, -30), /ends within line \d+, after session-\w+, revision \d+/],
      [text.replace(/.*\n$/, ''), /ends at session-\w+, revision \d+, with \d+ events/],
      [gzipSync(text).subarray(0, -200), /compressed file is cut off.*revision \d+/],
    ])
      expect(await verify(scratchFile('cut', cut))).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(message),
      });
  });

  it('holds just the chosen streams and the seals, and still verifies', async () => {
    await seal();
    const some = await exported('--session', session.id, '--device', laptop.id);
    expect(new Set(some.events.map(({ stream }) => stream))).toEqual(
      new Set(['seal-main', `session-${session.id}`, `device-${laptop.id}`]),
    );
    const all = await exported('--principal', owner.principalId);
    expect(new Set(all.events.map(({ principalId }) => principalId))).toEqual(
      new Set([null, owner.principalId]),
    );
    for (const { file, key } of [some, all])
      expect(await verify(file, '--key', key)).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/verified[^]*only a part/),
      });

    const folder = scratchFolder();
    expect(
      await audit('export', path.join(folder, 'x'), '--session', 'f'.repeat(24)),
    ).toMatchObject({ code: 1 });
    expect((await audit('export', path.join(folder, 'x'), '--session', '')).stderr).toMatch(
      /empty/,
    );
    expect((await audit('export', folder)).stderr).toMatch(/not a regular file/);
    expect(readdirSync(folder)).toEqual([]);
  });

  it('is exposed as a rollback by a seal that was kept, and holds under both keys of a rotation', async () => {
    const [old, kept] = [newPath('old.json'), newPath('kept.json')];
    await audit('seal', '--out', old);
    const older = await exported();
    await owner.openSession();
    await audit('seal', '--out', kept);
    expect((await audit('key', '--rotate')).stderr).toMatch(/admin role/);
    await run(['audit', 'key', '--rotate'], server.env);
    const newer = await exported();
    expect((await audit('key')).stdout).toBe(readFileSync(newer.key, 'utf8'));

    for (const key of [older.key, newer.key])
      expect((await verify(newer.file, '--key', key, '--seal', kept)).code).toBe(0);
    expect((await verify(older.file, '--seal', old)).code).toBe(0);
    for (const [first, second] of [
      [kept, old],
      [old, kept],
    ])
      expect(await verify(older.file, '--seal', first, '--seal', second)).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/seal-main, revision \d+, .*rollback/),
      });
    expect(await verify(older.file, '--key', newer.key)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/signed with this key/),
    });
  });
});

describe('deleting a session', () => {
  const remove = ({ id }, by = owner) => by.request('DELETE', `/v1/sessions/${id}`);

  async function everythingStored() {
    const query = (text) => server.query(text);
    const tables = await query(
      `select tablename from pg_tables where schemaname = 'throughline' and tablename <> 'events'`,
    );
    const rows = await query(
      tables
        .map(({ tablename }) => `select to_json(it) from throughline.${tablename} it`)
        .join(' union all '),
    );
    return [...rows, ...(await root.all('/v1/audit/events'))].map((it) => JSON.stringify(it));
  }

  it("erases its content and its children's everywhere, and keeps the record and the seals whole", async () => {
    await owner.say(session, call('hush-is-no-tool'));
    await owner.finished(
      await owner.submit(session, call('delegate.run', { agent: 'direct', task: 'hush task' })),
    );
    for (const n of range(12)) await owner.say(session, `hush ${n}`);
    await seal();
    const ids = (await owner.all('/v1/sessions')).map(({ id }) => id);
    const traces = async () =>
      (await everythingStored()).filter(
        (row) => ids.some((id) => row.includes(id)) && /hush|"state"/.test(row),
      );
    expect(await traces()).not.toEqual([]);
    const reader = await owner.follow(session);

    expect((await remove(session)).status).toBe(204);
    await reader.ends();
    expect(
      await Promise.all(['sessions', 'approvals'].map((list) => owner.all(`/v1/${list}`))),
    ).toEqual([[], []]);
    expect(await traces()).toEqual([]);
    for (const route of ['', '/messages', '/events'])
      expect(await owner.get(`/v1/sessions/${session.id}${route}`)).toMatchObject(
        problem(404, 'not_found'),
      );

    const [tombstone, ...rest] = await root.stream(`session-${session.id}`);
    expect([tombstone.type, rest]).toEqual(['session.deleted', []]);
    expect(tombstone.data.calls).toMatchObject([
      {
        tool: 'device.laptop.save',
        deviceId: laptop.id,
        verdict: { layer: 'mode' },
        approval: { by: { kind: 'key' } },
        outcome: 'succeeded',
      },
      { tool: null },
      { tool: 'delegate.run' },
    ]);
    expect((await audit('explain', callId)).stdout).toMatch(
      /erased[^]*approved by key "owner"[^]*"laptop"[^]*succeeded/,
    );
    for (const { file, key } of [await exported(), await exported('--session', session.id)])
      expect(await verify(file, '--key', key)).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/erased/),
      });
  });

  it('is refused during a run and to a stranger, and is final', async () => {
    const open = () => owner.post('/v1/sessions', {}, { 'idempotency-key': 'k' });
    const { body: keyed } = await open();
    const waiting = await owner.say(keyed, call('device.laptop.save'));
    expect(await remove(keyed)).toMatchObject(problem(409, 'active_run_exists'));
    expect(await remove(session, await server.newOwner())).toMatchObject(problem(404, 'not_found'));
    await owner.expect(202, 'POST', `/v1/runs/${waiting.id}/cancel`);
    expect((await remove(keyed)).status).toBe(204);
    expect(await remove(keyed)).toMatchObject(problem(404, 'not_found'));
    expect(await open()).toMatchObject(problem(409, 'session_deleted'));
  });

  it('keeps a record of more calls than one event holds', async () => {
    const calls = range(128)
      .map(() => call('none'))
      .join('\n');
    for (const _ of range(16)) await owner.say(session, calls);
    await remove(session);
    const kept = await root.stream(`session-${session.id}`);
    expect(kept.map(({ data }) => data.calls.length)).toEqual([2000, 49]);
    expect((await root.read(`/v1/audit/calls/${kept[1].data.calls[48].callId}`)).erased).toBe(true);
    expect(await root.all(`/v1/audit/calls?sessionId=${session.id}`)).toHaveLength(2049);
    expect(await root.all(`/v1/audit/events?sessionId=${session.id}`)).toEqual(kept);
  });

  it('is finished by a worker if its node died after the tombstone', async () => {
    const store = await openLog(server.env);
    const stream = `session-${session.id}`;
    const last = (await collect(store.read(stream))).at(-1);
    const data = {
      sessionId: session.id,
      origin: last.actor,
      children: [],
      callCount: 0,
      calls: [],
    };
    const { at, principalId, actor } = last;
    const draft = {
      type: 'session.deleted',
      schemaVersion: 1,
      at,
      principalId,
      actor,
      correlationId: null,
      causationId: null,
      data,
    };
    await store.append(chain(stream, last, [draft]), last.revision);
    await until(async () => (await root.stream(stream)).length === 1);
  });
});

it('seals by itself what has moved, stays silent when idle, and lets the policy forbid deletion', async () => {
  const strict = await Server.start({
    config: { limits: { sealIntervalSeconds: 1 }, policy: { deletion: 'deny' } },
  });
  const own = await strict.root.openSession();
  expect(await strict.root.request('DELETE', `/v1/sessions/${own.id}`)).toMatchObject(
    problem(403, 'forbidden', /policy/),
  );
  const status = () => strict.root.read('/v1/audit/seals');
  await until(async () => (await status()).unsealedStreams === 0);
  const { last } = await status();
  expect((await strict.root.expect(200, 'POST', '/v1/audit/seals')).last).toEqual(last);

  await strict.root.say(own, 'hello');
  await until(async () => (await status()).unsealedStreams === 0);
  const later = (await strict.root.stream('seal-main')).slice(last.revision + 1);
  expect(new Set(later.map(({ data }) => data.heads.map(({ stream }) => stream).join()))).toEqual(
    new Set([`session-${own.id}`]),
  );
});
