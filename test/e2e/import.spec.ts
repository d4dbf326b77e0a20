import { readFileSync } from 'node:fs';
import path from 'node:path';
import { call, problem } from '../support/api';
import { FakeDevice, TOOLS, silence } from '../support/fake-device';
import { run } from '../support/processes';
import { scratchFile, scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { newStorage, openLog } from '../support/stores';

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
