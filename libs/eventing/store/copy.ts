import { LRUCache } from 'lru-cache';
import { BEGINNING, hashOf, type Envelope } from './envelope';
import { collect, eventsOf, type EventStore } from './event-store';
import {
  CopyRefused,
  commonStart,
  transfer,
  type CheckedLog,
  type CopyProgress,
  type CopyReport,
} from './transfer';

/**
 * Copies a whole log, in order, into a store that is empty or holds the start of the same log.
 * The target is marked as partial until every event in it has been compared with the source.
 */
export async function copyLog(
  source: EventStore,
  target: EventStore,
  progress: CopyProgress,
): Promise<CopyReport> {
  if (source.id === target.id) throw new CopyRefused('The source and the target are the same log.');
  if (await source.isPartial()) throw new CopyRefused('The source is itself an unfinished copy.');
  if (await source.inspector()) throw new CopyRefused('The source is a copy for inspection only.');
  const head = await source.head();
  if (head === BEGINNING) throw new CopyRefused('The source holds no events.');

  // We mark it first, or a server started after an interruption would found a deployment there.
  if ((await target.head()) === BEGINNING) await target.setPartial(true);

  const { count, lateStarts } = await checkChains(source, (done) => {
    progress('checking', done);
  });
  const log: CheckedLog = { pages: () => source.readAll(BEGINNING), count, lateStarts };
  const { resumedAt, beyond } = await transfer(log, target, progress);
  if (beyond)
    throw new CopyRefused('The target holds more than the source. Copy into an empty store.');
  const copied = await commonStart(log, target, progress);
  if (copied.count !== count || (await source.head()) !== head) {
    throw new CopyRefused(
      'The source changed during the copy. Stop its servers, and copy again to go on.',
    );
  }
  await target.setPartial(false);
  return { events: count, resumedAt };
}

/** This also finds the first events of the streams that do not begin at revision 0. */
async function checkChains(
  log: EventStore,
  progress: (done: number) => void,
): Promise<{ count: number; lateStarts: Set<string> }> {
  const tips = new LRUCache<string, Pick<Envelope, 'revision' | 'hash'>>({ max: 100_000 });
  const lateStarts = new Set<string>();
  let count = 0;
  for await (const event of eventsOf(log.readAll(BEGINNING))) {
    const { stream, revision, hash, prevHash } = event;
    const before =
      revision === 0
        ? undefined
        : (tips.get(stream) ?? (await collect(log.read(stream, revision - 1, 1)))[0]);
    const beginsLate =
      before?.revision === revision &&
      (await collect(log.read(stream, 0, 1)))[0]?.revision === revision;
    const isLinked = before
      ? before.revision === revision - 1 && before.hash === prevHash
      : prevHash === null;
    if (hashOf(event) !== hash || !(isLinked || beginsLate)) {
      throw new CopyRefused(
        `The source's hash chain is broken at ${stream}, revision ${revision}.`,
      );
    }
    if (beginsLate) lateStarts.add(hash);
    tips.set(stream, { revision, hash });
    progress(++count);
  }
  return { count, lateStarts };
}
