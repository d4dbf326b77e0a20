import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { READ_MODELS } from '#projections';
import { call, problem, without } from '../support/api';
import { examplesIn } from '../support/manual';
import { whileReading } from '../support/postgres';
import { Throughline, run } from '../support/processes';
import { Receiver } from '../support/receiver';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { range, until } from '../support/until';

const [TOOL_CALLS] = examplesIn('guides/projections.md', 'ts');
const named = (name) => TOOL_CALLS.replace('tool_calls', name);

/** This folder has no `node_modules`. */
const FILES = {
  'tool-calls.ts': TOOL_CALLS,
  'tool-calls.test.ts': 'throw new Error("A test must not be loaded.");',
  'key.mjs': 'export const keyOf = ({ type }) => type;',
  'types/projection.cjs': `
    const { Table } = require('throughline/projections');
    const { keyOf } = require('../key.mjs');
    module.exports = {
      table: new Table('types', { id: 'text', order: 'integer', last: 'json' }),
      version: 3,
      changeFor: (event) => /^(session|memory|tool)\\./.test(event.type) ? {
        group: keyOf(event),
        apply: ([row]) => [{ id: event.type, order: (row?.order ?? 0) + 1, last: event.data }],
      } : undefined,
    };`,
};
const MISTAKES = {
  'syntax.ts': ['\nexport const = 1;', /^syntax.ts:2:14: Expected identifier/],
  'throws.js': ['throw new Error("No.\\0");', /^throws.js:1:\d+: No.\\u0000/],
  'index.ts': [
    named('indexed').replace('(session_id)', 'using nothing (id)'),
    /^index.ts:11:\d+: .*"nothing"/,
  ],
  'sessions.ts': [named('sessions'), /^sessions.ts:11:\d+: The name sessions is taken/],
  'twin-a.ts': [named('twin'), /twin-b.ts also has a table named twin/],
  'twin-b.ts': [named('twin'), /twin-a.ts also has/],
  'stray.ts': [`${named('stray')}setTimeout(() => null.x);`, /stray.ts:30:\d+: Cannot read/],
  'fragile.ts': [
    named('fragile').replace('switch (', 'event.data.a.b;\nswitch ('),
    /position \d+: fragile.ts:18:\d+: Cannot read.*deployment-main/,
  ],
};

let server, root, folder;
beforeAll(async () => {
  folder = scratchFolder();
  mkdirSync(path.join(folder, 'types'));
  for (const [name, code] of Object.entries({ ...FILES, ...MISTAKES }))
    writeFileSync(path.join(folder, name), [code].flat()[0]);
  server = await Server.start({
    env: { THROUGHLINE_PROJECTIONS: folder },
    config: { push: { allowPrivateHosts: ['127.0.0.1'] } },
  });
  root = server.root;
});

const query = (text) => server.query(text);
const projections = (...args) => run(['projections', ...args], server.env);

async function rebuild() {
  await root.expect(202, 'POST', '/v1/projections/rebuild');
  await until(async () =>
    (await root.all('/v1/projections')).every((it) => it.rebuild?.error !== null),
  );
}

const caughtUp = () =>
  until(async () =>
    (await root.all('/v1/projections')).every((it) => it.lagSeconds === 0 || it.error),
  );

async function dump() {
  await caughtUp();
  const names = [...READ_MODELS.map(({ name }) => name), 'custom_tool_calls', 'custom_types'];
  const tables = names.map(
    (name) =>
      `(select coalesce(json_agg(it order by id), '[]') from throughline.${name} it) as ${name}`,
  );
  return (await query(`select ${tables.join(', ')}`))[0];
}

it('rebuilds every projection to its incremental result, after any activity and deletions', async () => {
  await root.publish('mine', { engine: 'worker' });
  const worker = Object.assign(
    root.at(server),
    await root.expect(201, 'POST', '/v1/keys', { name: 'mine', roles: ['worker'] }),
  );
  const say = (text) => async (w, n) => {
    const { body } = await w.owner.post(`/v1/sessions/${pick(w.sessions, n).id}/messages`, {
      content: text,
    });
    if (body.runId) await w.rests(body.runId);
  };
  const pick = (items, n) => items[n % items.length];
  const ACTIONS = {
    open: async (w, n) =>
      w.sessions.push(
        await w.owner.openSession({ mode: pick(['ask', 'auto'], n), onDeviceOffline: 'wait' }),
      ),
    look: say(call('device.laptop.look')),
    save: say(call('device.laptop.save')),
    delegate: say(call('delegate.run', { agent: 'direct', task: '/tools' })),
    async decide(w, n) {
      const approval = pick(await w.owner.all('/v1/approvals?status=pending'), n);
      if (approval)
        await w.owner
          .resolve(approval.id, pick(['approve', 'deny'], n))
          .then(() => w.rests(approval.runId));
    },
    async remove(w, n) {
      const { id } = pick(w.sessions, n);
      const { activeRunId } = (await w.owner.get(`/v1/sessions/${id}`)).body;
      if (activeRunId) await w.owner.post(`/v1/runs/${activeRunId}/cancel`);
      await w.owner.request('DELETE', `/v1/sessions/${id}`);
      await ACTIONS.open(w, n);
    },
    async spend(w, n) {
      const session = await w.owner.openSession({ agent: 'mine' });
      await w.owner.submit(session, 'hello');
      const { claim } = await worker.expect(200, 'POST', '/v1/claims', { waitSeconds: 25 });
      await worker.expect(200, 'POST', `/v1/claims/${claim.id}/step`, {
        usage: { inputTokens: n, outputTokens: 1 },
      });
      await w.owner.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
      w.tokens += n;
    },
    enrol: async (w, n) =>
      w.owner[pick(['revoke', 'setScopes'], n)](
        await w.owner.newDevice('phone'),
        without('run.read'),
      ),
    remember: say(call('memory.remember', { text: 'The café opens at nine.' })),
    recall: say(call('memory.search', { query: 'cafe' })),
    learn: (w, n) =>
      w.owner.post('/v1/memories', { title: '文書\0', text: '# Café\n\nwords\n'.repeat(n + 1) }),
    upload: (w, n) =>
      w.owner.post(`/v1/artifacts?name=%00&sessionId=${pick(w.sessions, n).id}`, 'bytes'),
    async schedule(w) {
      const { body } = await w.owner.post('/v1/schedules', { prompt: '\0', cron: '* * * * * *' });
      const history = () => w.owner.all(`/v1/schedules/${body.id}/occurrences`);
      await until(async () => (await history()).length > 0);
      await w.owner.post(`/v1/schedules/${body.id}/pause`);
      await until(async () =>
        (await history()).every(({ runId, runStatus }) => !runId || runStatus === 'COMPLETED'),
      );
    },
    async erase(w, n) {
      for (const list of ['/v1/memories', '/v1/artifacts', '/v1/schedules']) {
        const item = pick(await w.owner.all(list), n);
        if (item) await w.owner.request('DELETE', `${list}/${item.id}`);
      }
    },
    seal: () => root.expect(200, 'POST', '/v1/audit/seals'),
    // Whatever follows happens while it runs, and so may be erased under it.
    rebuild: () => root.expect(202, 'POST', '/v1/projections/rebuild'),
  };

  const hook = await Receiver.start();
  const activity = fc.array(fc.tuple(fc.constantFrom(...Object.keys(ACTIONS)), fc.nat(99)), {
    minLength: 15,
    maxLength: 30,
  });
  const property = fc.asyncProperty(activity, async (actions) => {
    const owner = await server.newOwner();
    const laptop = await owner.newDevice('laptop');
    await laptop.attach();
    await owner.put(`/v1/devices/${laptop.id}/push`, { transport: 'webhook', url: hook.url });
    const rests = (runId) =>
      until(async () => {
        const { status, suspension } = await owner.read(`/v1/runs/${runId}`);
        return status === 'COMPLETED' || suspension?.kind === 'APPROVAL';
      });
    const world = { owner, rests, tokens: 0, sessions: [await owner.openSession()] };
    for (const [action, n] of actions) await ACTIONS[action](world, n);

    await until(async () => {
      const { outbox, schedules } = await dump();
      return outbox.every(({ notice }) => !notice) && schedules.every((it) => !it.is_starting);
    });
    const incremental = await dump();
    await rebuild();
    expect(await dump()).toEqual(incremental);
    expect(await owner.all('/v1/usage?by=')).toMatchObject([{ inputTokens: world.tokens }]);
  });
  // Whatever the seed, every action is taken, each kind of row is made and erased, and some stay.
  const example = [
    ...['learn', 'upload', 'schedule', 'save', 'decide', 'enrol', 'rebuild', 'erase', 'remove'].map(
      (it) => [it, 0],
    ),
    ...['save', 'decide', 'look', 'delegate', 'spend', 'enrol', 'seal', 'open'].map((it) => [
      it,
      1,
    ]),
    ...['learn', 'schedule', 'upload', 'recall', 'remember'].map((it) => [it, 1]),
  ];
  await fc.assert(property, { numRuns: 3, endOnFailure: true, examples: [[example]] });
  for (const kind of ['session', 'memory', 'artifact', 'schedule'])
    expect([kind, await root.all(`/v1/audit/events?type=${kind}.deleted`)]).not.toEqual([kind, []]);
  const { passages, quotes, artifacts, occurrences } = await dump();
  expect([passages, quotes, artifacts, occurrences]).not.toContainEqual([]);
});

it('finds the rows that differ, mends them, and keeps reads complete meanwhile', async () => {
  const owner = await server.newOwner();
  const [edited, lost] = await Promise.all(range(20).map(() => owner.openSession()));
  expect(await projections('verify')).toMatchObject({ code: 0 });
  await query(
    `update throughline.sessions set mode = 'bypass' where id = '${edited.id}'; update throughline.sessions set id = 'stray' where id = '${lost.id}'`,
  );
  const { code, stdout } = await projections('verify', 'sessions');
  expect(code).toBe(1);
  for (const line of [
    `${edited.id}:\n  mode: live "bypass", rebuilt "ask"`,
    `${lost.id}: only in the rebuilt`,
    'stray: only in the live',
    '3 of',
  ])
    expect(stdout).toContain(line);

  const rebuilding = new Throughline(['projections', 'rebuild', 'sessions'], server.env);
  for (let count = 21; rebuilding.code === undefined; count += 1) {
    await owner.openSession();
    expect(await owner.all('/v1/sessions')).toHaveLength(count);
  }
  expect(rebuilding.stdout).toMatch(/Rebuilt and swapped in: sessions/);
  expect(await projections('verify')).toMatchObject({ code: 0 });
  expect((await projections('status')).stdout).toMatch(/^sessions +\d+ +\d{19,} +0.0 s$/m);
  expect((await projections('rebuild', 'sesions')).stderr).toMatch(/no such projection.*sessions/);
});

it("stops only a user's projection that has a mistake, and names its file and line", async () => {
  const all = await root.all('/v1/projections');
  const errors = Object.entries(MISTAKES).map(([file, [, it]]) => [
    file,
    expect.stringMatching(it),
  ]);
  expect(Object.fromEntries(all.filter((it) => it.file).map((it) => [it.file, it.error]))).toEqual({
    ...Object.fromEntries(errors),
    'tool-calls.ts': null,
    'types/projection.cjs': null,
  });
  expect(all.filter((it) => !it.file && it.error)).toEqual([]);
  expect(READ_MODELS.filter(({ name }) => name.startsWith('custom_'))).toEqual([]);
  expect((await projections('status')).stdout).toMatch(/^syntax.ts .*syntax.ts:2:14/m);
  expect((await run(['doctor'], server.env)).stdout).toMatch(/FAILED +settings \(syntax.ts\)/);
  expect((await projections('show', 'fragile')).stderr).toMatch(/has stopped.*fragile.ts:18/);
  expect((await projections('rebuild', 'syntax.ts')).stderr).toMatch(/not loaded.*syntax.ts:2/);
});

it('shows an auditor the rows that "try" makes of an export, filtered and in pages', async () => {
  const owner = await server.newOwner();
  const session = await owner.openSession();
  await owner.say(
    session,
    range(3)
      .map(() => call('none'))
      .join('\n'),
  );
  const log = path.join(scratchFolder(), 'log.jsonl.gz');
  await run(['audit', 'export', log], server.env);
  const key = await root.expect(201, 'POST', '/v1/keys', { name: 'ada', roles: ['auditor'] });
  const show = (...args) =>
    run(['projections', 'show', ...args], { ...server.env, THROUGHLINE_TOKEN: key.token });
  for (const [name, file] of [
    ['tool_calls', 'tool-calls.ts'],
    ['types', 'types/projection.cjs'],
  ]) {
    const tried = await run([
      'projections',
      'try',
      path.join(folder, file),
      '--from',
      log,
      '--json',
    ]);
    expect([tried.code, (await show(name, '--json')).stdout]).toEqual([0, tried.stdout]);
  }

  const ours = ['tool_calls', '--where', `sessionId=${session.id}`, '--where', 'tool~no'];
  const first = await show(...ours, '--limit', '2', '--json');
  const rest = await show(...ours, '--cursor', /--cursor (\S+)/.exec(first.stderr)[1], '--json');
  const ids = [first, rest].map(({ stdout }) => JSON.parse(stdout).map(({ id }) => id));
  expect([ids[0].length, ids[1].length, new Set(ids.flat()).size]).toEqual([2, 1, 3]);
  expect((await show('sessions', '--where', `id=${session.id}`)).stdout).toContain('call none');
  for (const name of ['events', 'store', 'snapshots', 'custom_types__sources'])
    expect(await root.get(`/v1/projections/rows?name=${name}`)).toMatchObject({ status: 404 });
});

it('cancels a rebuild, and tells whoever watches it', async () => {
  for (const [name, table] of [
    ['keys', 'keys'],
    ['types', 'custom_types'],
  ]) {
    const copies = () =>
      query(`select from pg_tables where starts_with(tablename, '${table}__next')`);
    await whileReading(server.env.DATABASE_URL, `throughline.${table}`, async () => {
      const watching = new Throughline(['projections', 'rebuild', name], server.env);
      await until(async () => (await copies()).length > 0);
      expect((await projections('cancel', name)).stdout).toMatch(
        `Cancelled the rebuild of ${name}`,
      );
      expect(await watching.ended()).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/was cancelled/),
      });
    });
    expect(await copies()).toEqual([]);
    expect((await projections('cancel', name)).stdout).toMatch(/no rebuild/);
  }
});

it('shows a dropped table as an error, which a rebuild cures', async () => {
  await caughtUp();
  await query('drop table throughline.agents, throughline.custom_tool_calls');
  const { stdout } = await projections('status');
  expect(await root.get('/v1/agents')).toMatchObject(problem(503, 'unavailable', /rebuild agents/));
  for (const name of ['agents', 'tool_calls']) {
    expect(stdout).toMatch(`is missing. Run "throughline projections rebuild ${name}"`);
    expect(await projections('rebuild', name)).toMatchObject({ code: 0 });
    expect(JSON.parse((await projections('show', name, '--json')).stdout)).not.toEqual([]);
  }
});

it('loads the folder without a server too, and refolds an edited file', async () => {
  await server.process.stop();
  const edited = TOOL_CALLS.replace('data.outcome', 'data.outcome.toUpperCase()');
  const logging = 'const __dirname = import.meta.dirname; console.log(__dirname);';
  writeFileSync(path.join(folder, 'tool-calls.ts'), edited + logging);
  const { stdout, stderr } = await projections('show', 'tool_calls', '--json');
  const outcomes = JSON.parse(stdout).map(({ outcome }) => outcome);
  expect(outcomes).toContain('UNAVAILABLE');
  expect(outcomes).not.toContain('unavailable');
  expect(stderr.split('\n')).toContain(folder);
});
