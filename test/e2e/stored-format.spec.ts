import { readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { verifyTrailFile } from '#libs/engine';
import { hashOf } from '#libs/eventing';
import { ROOT, run } from '../support/processes';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { newStorage, openLog } from '../support/stores';

const FIXTURES = path.join(ROOT, 'test/fixtures');

/** Logs that a real server wrote. They are never edited: a new event or version gets a new one. */
const logs = readdirSync(FIXTURES)
  .filter((file) => /^log-.*\.jsonl$/.test(file))
  .map((file) => ({
    file,
    events: readFileSync(path.join(FIXTURES, file), 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  }));

it('verifies the trail that a device wrote in version 1', async () => {
  expect(await verifyTrailFile(path.join(FIXTURES, 'trail-1.jsonl'), undefined)).toMatchObject({
    entries: 12,
    problems: [],
  });
});

it('verifies, imports and rebuilds an export of the first release', async () => {
  const [file, key] = ['jsonl', 'pem'].map((ending) => path.join(FIXTURES, `export-0.1.${ending}`));
  const env = {
    ...(await newStorage()),
    THROUGHLINE_DATA_DIR: scratchFolder(),
    THROUGHLINE_PORT: '1',
  };
  for (const command of [
    ['audit', 'verify', file, '--key', key],
    ['audit', 'import', file],
    ['projections', 'rebuild', '--all'],
  ])
    expect(await run(command, env)).toMatchObject({ code: 0 });
  const { code, stdout } = await run(['projections', 'verify'], env);
  expect(code).toBe(0);
  for (const [name, rows] of Object.entries({
    sessions: 1,
    devices: 2,
    memories: 1,
    artifacts: 1,
    schedules: 1,
  }))
    expect(stdout).toContain(`${name}: all ${rows} row`);
});

it.each(logs)('opens $file whole, and carries on its conversations', async ({ events }) => {
  const storage = await newStorage();
  const store = await openLog(storage);
  for (const event of events) expect(hashOf(event)).toBe(event.hash);
  await store.preparePage(
    events.map(({ position: _, ...event }) => event),
    (event) => events.find(({ stream }) => stream === event.stream).id === event.id,
  )();
  const server = await Server.start({
    env: { ...storage, THROUGHLINE_SECRET: 'the deployment key of the fixture log' },
  });
  await run(['keys', 'recover'], server.env);

  const { root } = server;
  const count = (type) => events.filter((event) => event.type === type).length;
  expect(await root.all('/v1/devices')).toHaveLength(count('device.registered'));
  expect(await root.all('/v1/memories')).toHaveLength(count('memory.stored'));
  expect(await root.all('/v1/artifacts')).toHaveLength(count('artifact.stored'));
  expect(await root.all('/v1/schedules')).toHaveLength(count('schedule.created'));
  expect(await root.all('/v1/approvals')).toHaveLength(count('approval.requested'));
  expect([
    ...(await root.all('/v1/sessions')),
    ...(await root.all('/v1/sessions?of=programs')),
  ]).toHaveLength(count('session.opened'));
  for (const { data } of events.filter(({ type }) => type === 'run.queued'))
    await root.finished(data.runId);
  const { sessionId: id } = events.find(
    ({ type, data }) => type === 'session.opened' && data.agent.name === 'direct',
  ).data;
  expect((await root.say({ id }, '/tools')).status).toBe('COMPLETED');
});
