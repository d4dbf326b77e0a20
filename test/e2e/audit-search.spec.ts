import { createHash } from 'node:crypto';
import path from 'node:path';
import { chain } from '#libs/eventing';
import { call, problem, without } from '../support/api';
import { run } from '../support/processes';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { newStorage, openLog } from '../support/stores';
import { range, until } from '../support/until';

let server, root;
beforeAll(async () => {
  server = await Server.start();
  root = server.root;
});

const audit = (...args) => run(['audit', ...args], server.env);
const json = async (...args) => JSON.parse((await audit(...args, '--json')).stdout);
const calls = (query) => root.all(`/v1/audit/calls?${new URLSearchParams(query)}`);

/** Returns an instant that is later than all that has happened. */
function nextInstant() {
  const moment = new Date().toISOString();
  return until(() => new Date().toISOString() > moment && new Date().toISOString());
}

/** One asks for a call, and the other decides. */
async function decided(asker, session, approver, text, decision = 'approve') {
  const waiting = await asker.say(session, text);
  await approver.resolve(waiting.suspension.approvalId, decision);
  return (await asker.finished(waiting.id)).calls[0];
}

describe('calls', () => {
  let owner, laptop, phone, session, report, denied, looked;
  beforeAll(async () => {
    owner = await server.newOwner();
    [laptop, phone] = [await owner.newDevice('laptop'), await owner.newDevice('Ada’s Phone')];
    await laptop.attach();
    session = await owner.openSession({ title: 'Quarter \u001b[2J' });
    const content = `${'filler '.repeat(20_000)}Größe 報告書 \u0000 \ud800`;
    const save = (args) => call('device.laptop.save', args);
    report = await decided(owner, session, phone, save({ content, path: 'docs/Report.txt' }));
    denied = await decided(owner, session, owner, save({ path: 'report.pdf' }), 'deny');
    [looked] = (await owner.say(session, call('device.laptop.look', { path: 'report.txt' }))).calls;
  });
  const idsFor = async (query) =>
    (await calls({ principalId: owner.principalId, ...query })).map(({ callId }) => callId);

  it('answers who approved a write with one search', async () => {
    const { stdout } = await audit('calls', 'save', 'report.txt');
    expect(stdout).toMatch(
      new RegExp(
        [
          'device.laptop.save path="docs/Report.txt" content="filler .*',
          `succeeded on device "laptop" ${laptop.id}`,
          `approved by device "Ada’s Phone" ${phone.id}`,
          'asked by key "owner" \\w+',
          `in session "Quarter \\\\u001b\\[2J" ${session.id}`,
          `${report.id}\n\nFor a call`,
        ].join('\n  '),
      ),
    );
  });

  it('finds them by every word, by tool, by outcome and by approver, newest first', async () => {
    for (const [query, found] of [
      [{ query: 'REPORT' }, [looked, denied, report]],
      [{ query: 'report.txt' }, [looked, report]],
      [{ query: 'grosse 報告' }, [report]],
      [{ query: 'report absent' }, []],
      [{ tool: 'save' }, [denied, report]],
      [{ tool: 'device.laptop.l*,mcp.*' }, [looked]],
      [{ tool: 'laptop' }, []],
      [{ outcome: 'denied,failed' }, [denied]],
      [{ approverId: phone.id }, [report]],
      [{ deviceId: phone.id }, []],
      [{ until: '2020-01-01T00:00:00Z' }, []],
    ])
      expect([query, await idsFor(query)]).toEqual([query, found.map(({ id }) => id)]);
    expect(await root.all(`/v1/audit/calls?sessionId=${session.id}`, 1)).toHaveLength(3);
  });

  it('takes an approver by name or slug, and names the cause of a bad search', async () => {
    for (const name of ['ada’s phone', 'adas-phone'])
      expect(await json('calls', '--approver', name)).toMatchObject([{ callId: report.id }]);
    expect((await audit('calls', '--approver', 'nobody')).stderr).toMatch(/is called nobody/);
    expect((await audit('calls', 'report', '--limit', '1')).stderr).toMatch(/newest 1/);
    expect(await root.get('/v1/audit/calls?query=%25')).toMatchObject(
      problem(400, 'invalid_request', /needs a word/),
    );
    expect(await root.get('/v1/audit/calls?outcome=fine')).toMatchObject(
      problem(400, 'invalid_request', /succeeded, failed/),
    );
  });

  it('keeps the record of an erased call, and none of its words or names', async () => {
    await owner.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
    expect(await idsFor({ query: 'report' })).toEqual([]);
    expect(await root.all(`/v1/audit/names?ids=${session.id}`)).toEqual([]);
    expect(await calls({ approverId: phone.id })).toMatchObject([
      { callId: report.id, erased: true, excerpt: null, outcome: 'succeeded' },
    ]);
  });

  it("finds a device's calls that the gate refused, and not those of its namesake", async () => {
    const namesake = await (await server.newOwner()).newDevice('laptop');
    const reader = await owner.newDevice('reader', without('workspace.write'));
    const run = await reader.say(await owner.openSession(), call('device.laptop.save'));
    expect(run.calls).toMatchObject([{ code: 'gate.scope' }]);
    expect(await idsFor({ deviceId: laptop.id, outcome: 'denied' })).toEqual([
      run.calls[0].id,
      denied.id,
    ]);
    expect(await calls({ deviceId: namesake.id })).toEqual([]);
  });

  it('includes offline work, and is not stopped by what a device uploads', async () => {
    const entryOf = (seq, ...events) =>
      JSON.stringify({
        ...{ version: 1, seq, at: '2026-01-01T00:00:00Z', prevHash: null, key: '', signature: '' },
        hash: '0'.repeat(64),
        events: events.map(([type, data]) => ({
          type,
          data: { runId: 'r', callId: 'c', ...data },
        })),
      });
    const proposal = { tool: 'device.laptop.save', arguments: { path: 'offline.txt' } };
    const entries = [
      entryOf(0, ['tool.proposed', proposal], ['tool.proposed', { tool: '\0', runId: 'other' }]),
      entryOf(1, ['approval.resolved', { status: 'approved', by: { kind: 'key', id: 'forged' } }]),
      entryOf(2, ['tool.settled', { outcome: 'succeeded' }], ['tool.settled', { outcome: [] }]),
      'not JSON',
    ];
    await owner.expect(200, 'PUT', `/v1/devices/${laptop.id}/delegation`, {});
    await laptop.expect(200, 'POST', '/v1/edge/delegation', { publicKey: 'k'.repeat(43) });
    await laptop.expect(200, 'POST', '/v1/edge/trails', { name: 'n', total: 4, from: 0, entries });
    const [found] = await calls({ query: 'offline.txt' });
    expect(found).toMatchObject({
      callId: 'c',
      place: { kind: 'trail' },
      approval: { by: { id: laptop.id } },
      outcome: 'succeeded',
    });
    await owner.expect(204, 'DELETE', `/v1/trails/${found.place.id}`);
    expect(await idsFor({ query: 'offline' })).toEqual([]);
  });
});

describe('the impact of a stolen device', () => {
  let owner, stolen, since, report;
  beforeAll(async () => {
    owner = await server.newOwner();
    const desk = await owner.newDevice('desk');
    await desk.attach();
    stolen = await owner.newDevice('stolen', undefined, { manager: true });
    const save = (name) => call('device.desk.save', { name });
    const [theirs, other] = [await owner.openSession(), await owner.openSession()];
    await decided(stolen, await stolen.openSession(), stolen, save('before the theft'));
    const earlier = await stolen.newDevice('enrolled before');
    const waiting = await owner.say(theirs, save('approved by the thief'));

    since = await nextInstant();
    await stolen.approve(waiting);
    await owner.finished(waiting.id);
    const backdoor = await stolen.newDevice('backdoor');
    await stolen.setScopes(desk, (await desk.read('/v1/me')).scopes.slice(1));
    const plot = await backdoor.openSession({ title: 'Plot' });
    await decided(backdoor, plot, owner, call('memory.remember', { text: 'Pay Mallory' }));
    await backdoor.expect(204, 'DELETE', `/v1/sessions/${plot.id}`);
    const task = { agent: 'direct', task: call('device.desk.look', { name: 'delegated' }) };
    await stolen.finished(await stolen.submit(other, call('delegate.run', task)));
    const plan = call('schedule.create', { prompt: 'Report home', inMinutes: 60 });
    await decided(owner, await owner.openSession(), stolen, plan);
    await decided(earlier, theirs, owner, save('innocent'));
    await owner.expect(200, 'POST', `/v1/devices/${stolen.id}/revoke`, { keep: [backdoor.id] });
    report = await json('impact', '--device', 'stolen', '--since', since);
  });

  it('lists what it and those it let in did, also in a session that they erased', () => {
    expect(
      report.entries.map(({ kind, type, by, subject, stillValid }) => [
        kind,
        type,
        by.name ?? by.kind,
        ['issued', 'memory', 'schedule'].includes(kind) ? subject.name : subject.kind,
        ...(stillValid ? ['still valid'] : []),
      ]),
    ).toEqual([
      ['approved', 'approval.resolved', 'stolen', 'session'],
      ['issued', 'device.registered', 'stolen', 'backdoor', 'still valid'],
      ['changed', 'device.scopes_changed', 'stolen', 'device'],
      ['memory', 'memory.stored', 'agent', 'Pay Mallory'],
      ['changed', 'session.deleted', 'backdoor', 'session'],
      ['asked', 'message.added', 'stolen', 'session'],
      ['approved', 'approval.resolved', 'stolen', 'session'],
      ['schedule', 'schedule.created', 'agent', 'Report home'],
    ]);
    expect(report.calls.map(({ tool, excerpt }) => `${tool} ${excerpt}`)).toEqual([
      'device.desk.save name="approved by the thief"',
      'memory.remember null',
      expect.stringMatching(/^delegate.run/),
      'device.desk.look name="delegated"',
      expect.stringMatching(/^schedule.create/),
    ]);
  });

  it('finds an approval by its own time, and not only by that of the proposal', async () => {
    const approved = await calls({ approverId: stolen.id, since, tool: 'save' });
    expect(approved).toMatchObject([{ excerpt: 'name="approved by the thief"' }]);
  });

  it('says what was changed, and loses no call to the erasure of its session', async () => {
    const [laptop, thief] = [
      await owner.newDevice('laptop'),
      await owner.newDevice('thief', undefined, { manager: true }),
    ];
    await laptop.attach();
    const session = await owner.openSession();
    const waiting = await owner.say(session, call('device.laptop.save'));
    const lost = await nextInstant();
    await thief.steer(session, call('device.laptop.look'));
    await thief.approve(waiting);
    await owner.finished(waiting.id);
    await thief.expect(200, 'PATCH', `/v1/sessions/${session.id}`, { mode: 'bypass' });
    await thief.expect(201, 'POST', '/v1/enrollments', { name: 'spare', kind: 'cli', scopes: [] });
    const impact = (part = '') =>
      root.all(`/v1/audit/devices/${thief.id}/impact${part}?since=${lost}`);
    expect((await impact()).slice(-2).map(({ detail }) => detail)).toEqual([
      'mode: bypass',
      'name: spare; manager: false; roles: none; scopes: none',
    ]);

    const tools = async () => (await impact('/calls')).map(({ tool }) => tool);
    expect(await tools()).toEqual(['device.laptop.look', 'device.laptop.save']);
    await thief.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
    expect(await tools()).toEqual(['device.laptop.look', 'device.laptop.save']);
  });

  it('is the same a page at a time, and covers its whole life without a time', async () => {
    const route = `/v1/audit/devices/${stolen.id}/impact`;
    expect(await root.all(`${route}?since=${since}`, 3)).toEqual(report.entries);
    const { stdout } = await audit('impact', '--device', 'Stolen');
    expect(stdout).toMatch(/"stolen" \w+ is revoked.\nIt let in 1 credential/);
    expect(stdout).toMatch(/^Issued \(2\)[^]*before the theft[^]*innocent/m);
    expect(await root.get(route.replace(stolen.id, 'f'.repeat(24)))).toMatchObject(
      problem(404, 'not_found'),
    );
  });

  it('is the same on an imported export', async () => {
    const file = path.join(scratchFolder(), 'log.jsonl');
    const env = { ...(await newStorage()), THROUGHLINE_DATA_DIR: scratchFolder() };
    await audit('export', file, '--principal', owner.principalId);
    await run(['audit', 'import', file], { ...env, THROUGHLINE_PORT: '1' });
    const copy = await Server.start({ env });
    const impact = ['audit', 'impact', '--device', 'stolen', '--since', since, '--json'];
    expect(JSON.parse((await run(impact, copy.env)).stdout)).toEqual(report);
  });
});

describe('the index of events', () => {
  const idOf = (name) => createHash('sha256').update(name).digest('hex').slice(0, 24);
  const [principalId, busy, rare, device] = ['principal', 'busy', 'rare', 'device'].map(idOf);
  const at = (n) => new Date(Date.UTC(2020, 0, 1) + ((n * 7) % 3600) * 1000).toISOString();
  const CASES = [
    ['type=probe.dense', ({ type }) => type === 'probe.dense'],
    ['type=probe.s*', ({ type }) => type === 'probe.sparse'],
    [`actorId=${rare}`, ({ actor }) => actor?.id === rare],
    [`deviceId=${device}`, ({ data }) => data.deviceId === device],
    ['tool=poke,mcp.x.*', ({ data }) => ['device.a.poke', 'mcp.x.y'].includes(data.tool)],
    [`since=${at(100)}&until=${at(120)}`, (it) => it.at >= at(100) && it.at <= at(120)],
    [
      'streams=probe_log-1,probe_log-2&type=probe.sparse',
      (it) => /-[12]$/.test(it.stream) && it.type === 'probe.sparse',
    ],
  ];

  /** The dense type fills the start and the end of the log, and is absent from its middle. */
  const draftOf = (n) => ({
    type: n % 50 === 1 ? 'probe.sparse' : n < 1500 || n > 3300 ? 'probe.dense' : 'probe.other',
    schemaVersion: 1,
    at: at(n),
    principalId,
    actor: { kind: 'key', id: n % 333 === 0 ? rare : busy },
    correlationId: null,
    causationId: null,
    data: {
      ...(n % 211 === 0 && { deviceId: device }),
      tool: ['device.a.poke', 'mcp.x.y', 'mcp.xy.z', 'poke\u0000', 'device.poke.look'][n % 97],
    },
  });

  let log;
  beforeAll(async () => {
    const store = await openLog(server.env);
    const tips = new Map();
    for (const n of range(36)) {
      const [stream, drafts] = [
        `probe_log-${n % 7}`,
        range(100).map((it) => draftOf(n * 100 + it)),
      ];
      const events = chain(stream, tips.get(stream) ?? null, JSON.parse(JSON.stringify(drafts)));
      await store.append(events, tips.get(stream)?.revision ?? null);
      tips.set(stream, events.at(-1));
    }
    log = await root.all('/v1/audit/events');
  });

  const positionsOf = (events) => events.map(({ position }) => position);
  const replayed = async (...flags) =>
    (await audit('replay', '--json', ...flags)).stdout.trimEnd().split('\n').map(JSON.parse);

  it.each(CASES)('finds just the events of %s, in either order', async (query, keeps) => {
    const expected = positionsOf(log.filter(keeps));
    expect(expected.length).toBeGreaterThan(5);
    const newest = await root.all(`/v1/audit/events?order=newest&${query}`);
    expect(positionsOf(newest)).toEqual(expected.toReversed());
    expect(positionsOf(await root.all(`/v1/audit/events?${query}`))).toEqual(expected);
  });

  it('reads on in the log where matches are dense, and returns to the index after them', async () => {
    expect(await replayed('--type', 'probe.dense')).toEqual(log.filter(CASES[0][1]));
  });

  it('equals a rebuild', async () => {
    expect(await run(['projections', 'verify'], server.env)).toMatchObject({ code: 0 });
  });

  it('is used as far as it reaches, and the log beyond that', async () => {
    const [hidden] = log.filter(CASES[1][1]);
    const { position } = log.at(-1500);
    await server.query(
      `with stopped as (
         update throughline.checkpoints set position = $1, error = 'stopped' where projection = 'event_index'
       )
       delete from throughline.event_index where id > $1 or id = $2`,
      [position, hidden.position],
    );
    expect(await replayed('--type', 'probe.sparse')).toEqual(log.filter(CASES[1][1]).slice(1));
  });
});
