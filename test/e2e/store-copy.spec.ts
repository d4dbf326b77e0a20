import { readFileSync } from 'node:fs';
import path from 'node:path';
import { BEGINNING, collect, copyLog } from '#libs/eventing';
import { add, eventsFor, newStream } from '../contract/store-contract';
import { call } from '../support/api';
import { createDatabase, sql } from '../support/postgres';
import { run } from '../support/processes';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { newEventStoreDbLog, newStorage, openLog } from '../support/stores';
import { range } from '../support/until';

const unplaced = (events) => events.map(({ position: _, ...event }) => event);
const contentOf = async (store) => unplaced(await collect(store.readAll(BEGINNING)));
const quietly = () => undefined;

it('moves a deployment from the embedded database to EventStoreDB, to PostgreSQL and back, mid-run', async () => {
  const server = await Server.start({
    env: { DATABASE_URL: undefined, EVENTSTORE_URL: undefined },
  });
  const { root, env } = server;
  const [laptop, lost] = [await root.newDevice('laptop'), await root.newDevice('lost')];
  await root.revoke(lost);
  await laptop.attach();
  const session = await root.openSession();
  const waiting = await root.say(
    session,
    call('device.laptop.save', { text: '\0\ud800'.padEnd(1_040_000, '.') }),
  );
  const copy = (...args) => run(['store', 'copy', ...args], env);
  const eventStoreDb = await newEventStoreDbLog();
  const toEventStoreDb = [
    '--to',
    eventStoreDb.EVENTSTORE_URL,
    '--to-prefix',
    eventStoreDb.THROUGHLINE_STREAM_PREFIX,
  ];
  expect(await copy(...toEventStoreDb)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Another Throughline server/),
  });

  await server.process.stop();
  expect(await copy(...toEventStoreDb)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/chains agree/),
    stderr: expect.stringMatching(/copying .*100%, events: \d+/),
  });
  Object.assign(env, eventStoreDb);
  await server.boot('--rebuild-read-models');
  expect((await lost.get('/v1/me')).status).toBe(401);
  await laptop.attach();
  await root.approve(waiting);
  expect((await root.finished(waiting.id)).calls[0].outcome).toBe('succeeded');
  const before = await root.stream(`session-${session.id}`);

  await server.process.stop();
  const [postgres, folder] = [await createDatabase({ migrated: false }), scratchFolder()];
  expect((await copy('--to', postgres)).code).toBe(0);
  expect(
    JSON.parse((await copy('--from', postgres, '--to', `embedded:${folder}`, '--json')).stdout),
  ).toMatchObject({ resumedAt: 0 });
  const THROUGHLINE_SECRET = readFileSync(
    path.join(env.THROUGHLINE_DATA_DIR, 'deployment.key'),
    'utf8',
  );
  const moved = await Server.start({
    env: {
      DATABASE_URL: undefined,
      EVENTSTORE_URL: undefined,
      THROUGHLINE_DATA_DIR: folder,
      THROUGHLINE_SECRET,
    },
  });
  expect(unplaced(await root.at(moved).stream(`session-${session.id}`))).toEqual(unplaced(before));
}, 300_000);

describe('copying a log', () => {
  let sourceUrl, source, targetSettings, target;
  beforeEach(async () => {
    sourceUrl = await createDatabase();
    source = await openLog({ DATABASE_URL: sourceUrl });
    targetSettings = await newStorage();
    target = await openLog(targetSettings);
    const tips = [null, null];
    for (const n of range(20))
      tips[n % 2] = (await add(source, `test-${n % 2}`, tips[n % 2], { n }, { n })).at(-1);
  });

  it('keeps the order, also of streams that were truncated or began late', async () => {
    await source.truncate('test-0', 7);
    await source.append(
      eventsFor(newStream(), { revision: 56, hash: 'f'.repeat(64) }, [{}, {}]),
      null,
    );
    expect(await copyLog(source, target, quietly)).toEqual({ events: 35, resumedAt: 0 });
    expect(await contentOf(target)).toEqual(await contentOf(source));
  });

  it('lets no server start on an unfinished copy, and resumes it', async () => {
    const preparePage = target.preparePage.bind(target);
    jest.spyOn(target, 'preparePage').mockImplementationOnce((page, begins) => async () => {
      await preparePage(page.slice(0, 10), begins)();
      throw new Error('interrupted');
    });
    await expect(copyLog(source, target, quietly)).rejects.toThrow('interrupted');
    expect(await run(['serve'], { ...targetSettings, THROUGHLINE_PORT: '0' })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/unfinished copy/),
    });
    expect(await copyLog(source, target, quietly)).toEqual({ events: 40, resumedAt: 10 });
    expect(await contentOf(target)).toEqual(await contentOf(source));
    expect(await target.isPartial()).toBe(false);
  });

  it.each([
    [
      'an edited event',
      `update throughline.events set data = '{}' where stream = 'test-1' and revision = 4`,
      4,
    ],
    [
      'a missing event',
      `delete from throughline.events where stream = 'test-1' and revision = 4`,
      5,
    ],
  ])('finds %s in the source, before it writes anything', async (_, damage, revision) => {
    await sql(sourceUrl, damage);
    await expect(copyLog(source, target, quietly)).rejects.toThrow(
      `broken at test-1, revision ${revision}`,
    );
    expect([await target.head(), await target.isPartial()]).toEqual([BEGINNING, true]);
  });

  it('finds an event that the target has stored differently', async () => {
    const preparePage = target.preparePage.bind(target);
    jest.spyOn(target, 'preparePage').mockImplementationOnce((page, begins) =>
      preparePage(
        page.map((event) => ({ ...event, data: {} })),
        begins,
      ),
    );
    await expect(copyLog(source, target, quietly)).rejects.toThrow(
      /differs from the source at test-0, revision 0/,
    );
    expect(await target.isPartial()).toBe(true);
  });

  it('leaves a target with a log of its own as it is', async () => {
    const own = await add(target, newStream(), null, {});
    await expect(copyLog(source, target, quietly)).rejects.toThrow(/Copy into an empty store/);
    await expect(copyLog(source, source, quietly)).rejects.toThrow(/same log/);
    expect([await contentOf(target), await target.isPartial()]).toEqual([own, false]);
  });

  it('does not call it done if the source was written to meanwhile', async () => {
    const setPartial = target.setPartial.bind(target);
    jest
      .spyOn(target, 'setPartial')
      .mockImplementationOnce((partial) =>
        add(source, newStream(), null, {}).then(() => setPartial(partial)),
      );
    await expect(copyLog(source, target, quietly)).rejects.toThrow(/source changed/);
    expect((await copyLog(source, target, quietly)).events).toBe(41);
  });
});
