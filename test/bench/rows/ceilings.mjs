import { equal } from 'node:assert/strict';
import { BEGINNING, Projector, Reader, prepareReadModels } from '#libs/eventing';
import { READ_MODELS } from '#projections';
import { millisecondsOf } from '../measure.mjs';
import { interleaved, record } from '../traffic.mjs';

const EVENTS = 60_000;

/** Measures the parts of a deployment that do not grow with more nodes, each by itself. */
export default async function ceilings(rig) {
  const draftsFor = await record(rig, await rig.storage(), 3);
  const { store, database } = await rig.storage();
  const pages = [...interleaved(draftsFor, EVENTS, 10)];
  const events = pages.flat();
  const turns = events.filter(({ type }) => type === 'run.completed').length;
  const turnsPerSecond = async (work) => (turns * 1000) / (await millisecondsOf(work));

  const writes = pages.map((page) => store.preparePage(page, ({ revision }) => revision === 0));
  const stored = await turnsPerSecond(async () => {
    for (const write of writes) await write();
  });
  const read = await turnsPerSecond(async () => {
    let count = 0;
    for await (const page of store.readAll(BEGINNING)) count += page.length;
    equal(count, events.length);
  });

  await prepareReadModels(database, store, READ_MODELS);
  const stopping = new AbortController();
  const projecting = new Projector(store, database, READ_MODELS, rig.log).run(stopping.signal);
  const projected = await turnsPerSecond(() =>
    new Reader(store, database).caughtUp(READ_MODELS, Infinity),
  );
  stopping.abort();
  await projecting;

  const [{ bytes }] = await database.query(
    "select pg_total_relation_size('throughline.events')::float8 as bytes",
  );
  return {
    figures: {
      'turns/s stored under the lock': stored,
      'turns/s read by a feed': read,
      'turns/s projected': projected,
      'kB of log a turn': bytes / turns / 1000,
    },
  };
}
