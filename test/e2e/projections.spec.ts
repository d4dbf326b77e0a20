import fc from 'fast-check';
import { READ_MODELS } from '#projections';
import { call, without } from '../support/api';
import { Throughline, run } from '../support/processes';
import { Receiver } from '../support/receiver';
import { Server } from '../support/server';
import { range, until } from '../support/until';

let server, root;
beforeAll(async () => {
  server = await Server.start({ config: { push: { allowPrivateHosts: ['127.0.0.1'] } } });
  root = server.root;
});

const query = (text) => server.query(text);
const projections = (...args) => run(['projections', ...args], server.env);

async function rebuild() {
  await root.expect(202, 'POST', '/v1/projections/rebuild');
  await until(async () => (await root.all('/v1/projections')).every((it) => !it.rebuild));
}

const caughtUp = () =>
  until(async () => (await root.all('/v1/projections')).every((it) => it.lagSeconds === 0));

async function dump() {
  await caughtUp();
  const tables = READ_MODELS.map(
    ({ name }) =>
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
