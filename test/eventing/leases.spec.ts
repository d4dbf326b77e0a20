import { once } from 'node:events';
import { LIVE_NODES, Leases, RateCounters } from '#libs/eventing';
import { cleanUp } from '../support/cleanup';
import { connect, log } from '../support/node';
import { createDatabase, sql } from '../support/postgres';
import { until } from '../support/until';

const SECONDS = 3;

let url;
beforeAll(async () => (url = await createDatabase()));
beforeEach(() => sql(url, 'delete from throughline.leases'));

function contend(job = 'job', leases = new Leases(connect(url), log, SECONDS)) {
  const stopping = new AbortController();
  const contender = { leases, holds: false };
  const done = leases.whileHolding(job, stopping.signal, async (held) => {
    contender.holds = true;
    await once(held, 'abort');
    contender.holds = false;
  });
  contender.stop = () => (stopping.abort(), done);
  cleanUp.add(contender.stop);
  return contender;
}

it('gives a job to one node, and to the next once the first stops renewing it', async () => {
  const first = contend();
  await until(() => first.holds);
  const second = contend();
  const expiry = async () =>
    (await sql(url, 'select expires_at::text, holder from throughline.leases'))[0];
  const before = await expiry();
  await until(async () => (await expiry()).expires_at !== before.expires_at);
  expect((await expiry()).holder).toBe(first.leases.nodeId);
  expect(second.holds).toBe(false);

  await first.stop();
  await until(() => second.holds);
});

it('gives up a lease whose work has failed', async () => {
  const failing = new Leases(connect(url), log).whileHolding(
    'job',
    new AbortController().signal,
    () => Promise.reject(new Error('cannot')),
  );
  await expect(failing).rejects.toThrow('cannot');
  expect(await sql(url, 'select from throughline.leases')).toEqual([]);
});

it('tells a node that it has lost its lease', async () => {
  const contender = contend();
  await until(() => contender.holds);
  await sql(
    url,
    `update throughline.leases set holder = 'other', expires_at = now() + interval '9 seconds'`,
  );
  await until(() => !contender.holds);
  expect(await sql(url, 'select holder from throughline.leases')).toEqual([{ holder: 'other' }]);
});

it('goes on renewing the other leases of a node that lost one, and none that it let go', async () => {
  const leases = new Leases(connect(url), log);
  const [kept, lost, left] = ['kept', 'lost', 'left'].map((job) => contend(job, leases));
  await until(() => kept.holds && lost.holds && left.holds);
  await left.stop();
  await sql(url, `update throughline.leases set holder = 'other' where name = 'lost'`);
  const expiry = async (name) =>
    (await sql(url, `select expires_at::text from throughline.leases where name = '${name}'`))[0]
      .expires_at;
  await until(() => !lost.holds);
  const [keptBefore, leftBefore] = [await expiry('kept'), await expiry('left')];
  await until(async () => (await expiry('kept')) !== keptBefore);
  expect(kept.holds).toBe(true);
  expect(await expiry('left')).toBe(leftBefore);
});

it('stops the work of a node whose renewal is never answered', async () => {
  const database = connect(url);
  const stalling = {
    query: (text, values) =>
      text.startsWith('update') ? new Promise(() => undefined) : database.query(text, values),
  };
  const stalled = contend('job', new Leases(stalling, log, SECONDS));
  await until(() => stalled.holds);
  await until(() => !stalled.holds);
  const next = contend();
  await until(() => next.holds);
  expect(stalled.holds).toBe(false);
});

it('counts a node as live from joining to leaving', async () => {
  const leases = new Leases(connect(url), log);
  await leases.join();
  expect(await sql(url, LIVE_NODES)).toEqual([{ holder: leases.nodeId }]);
  await leases.leave();
  expect(await sql(url, LIVE_NODES)).toEqual([]);
});

it('takes a lease for as long as it is told to', async () => {
  const leases = new Leases(connect(url), log, 1);
  await leases.join();
  cleanUp.add(() => leases.leave());
  const isShort = `select expires_at <= clock_timestamp() + interval '1 second' as is_short`;
  expect(await sql(url, `${isShort} from throughline.leases`)).toEqual([{ is_short: true }]);
});

it('lets a lease and a rate window lapse that began while the clock was ahead', async () => {
  const counters = new RateCounters(connect(url));
  await counters.increment('tries', 60);
  expect(await counters.increment('tries', 60)).toMatchObject({ count: 2 });
  await sql(
    url,
    `update throughline.rate_counters set expires_at = expires_at + interval '30 days';
     insert into throughline.leases (name, holder, expires_at)
     values ('job', 'dead', now() + interval '30 days'), ('node:dead', 'dead', now() + interval '30 days')`,
  );
  expect(await sql(url, LIVE_NODES)).toEqual([]);
  expect(await counters.isCounting('tries', 60)).toBe(false);
  expect(await counters.increment('tries', 60)).toEqual({ count: 1, secondsLeft: 60 });
  const next = contend();
  await until(() => next.holds);
});

it('tells the nodes who the workers are, until one resigns', async () => {
  const nodes = [true, true, false].map((isWorker) => ({
    isWorker,
    leases: new Leases(connect(url), log, 1),
  }));
  for (const { leases, isWorker } of nodes) {
    await leases.join({ isWorker });
    cleanUp.add(() => leases.leave());
  }
  const [first, second, gateway] = nodes.map(({ leases }) => leases);
  const knows = (...workers) =>
    until(
      () =>
        gateway.workers.toSorted().join() ===
        workers
          .map((it) => it.nodeId)
          .sort()
          .join(),
    );
  await knows(first, second);
  await second.resignAsWorker();
  await knows(first);
  await until(async () => (await sql(url, LIVE_NODES)).length === nodes.length);
});
