import { LRUCache } from 'lru-cache';
import { jsonBytes } from '#libs/json';
import { MAX_APPEND_BYTES, MAX_APPEND_EVENTS } from './append';
import { BEGINNING, hashOf, type Envelope } from './envelope';
import { collect, eventsOf, type EventStore } from './event-store';

/** Why a log cannot be copied, or why its copy cannot be trusted. */
export class CopyRefused extends Error {}

export type CopyPhase = 'checking' | 'copying' | 'comparing';

/** `total` is unknown while the source is being checked. */
export type CopyProgress = (phase: CopyPhase, done: number, total?: number) => void;

export interface CopyReport {
  readonly events: number;
  /** Of those, how many an earlier attempt had copied already. */
  readonly resumedAt: number;
}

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
  const head = await source.head();
  if (head === BEGINNING) throw new CopyRefused('The source holds no events.');

  // At once, or a server started after an early interruption would found a new deployment there.
  if ((await target.head()) === BEGINNING) await target.setPartial(true);

  const { count: events, lateStarts } = await checkChains(source, (done) => {
    progress('checking', done);
  });
  const report = (phase: CopyPhase) => (done: number) => {
    progress(phase, done, events);
  };
  const { count: resumedAt, position } = await commonStart(source, target, report('comparing'));

  await target.setPartial(true);
  let done = resumedAt;
  for await (const page of source.readAll(position)) {
    for (const [first, ...rest] of appendsIn(page)) {
      const begins = first.revision === 0 || lateStarts.has(first.hash);
      await target.append([first, ...rest], begins ? null : first.revision - 1);
      report('copying')((done += 1 + rest.length));
    }
  }

  const { count } = await commonStart(source, target, report('comparing'));
  if (count !== events || (await source.head()) !== head) {
    throw new CopyRefused(
      'The source changed during the copy. Stop its servers, and copy again to go on.',
    );
  }
  await target.setPartial(false);
  return { events, resumedAt };
}

/** Also finds the first events of the streams that do not begin at revision 0. */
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

/** How much of the source the target holds. It must hold nothing else. */
async function commonStart(
  source: EventStore,
  target: EventStore,
  progress: (done: number) => void,
): Promise<{ count: number; position: string }> {
  const originals = eventsOf(source.readAll(BEGINNING))[Symbol.asyncIterator]();
  let [count, position] = [0, BEGINNING];
  for await (const copy of eventsOf(target.readAll(BEGINNING))) {
    const original = await originals.next();
    if (original.done || original.value.hash !== copy.hash || hashOf(copy) !== copy.hash) {
      throw new CopyRefused(
        `The target differs from the source at ${copy.stream}, revision ${copy.revision}. Copy into an empty store.`,
      );
    }
    position = original.value.position;
    progress(++count);
  }
  return { count, position };
}

/** Neighbours from one stream go together. The order of the log as a whole must not change. */
function appendsIn(page: readonly Envelope[]): [Envelope, ...Envelope[]][] {
  const runs: [Envelope, ...Envelope[]][] = [];
  let bytes = 0;
  for (const event of page) {
    const run = runs.at(-1);
    const size = jsonBytes(event.data);
    const fits =
      run?.[0].stream === event.stream &&
      run.length < MAX_APPEND_EVENTS &&
      bytes + size <= MAX_APPEND_BYTES;
    if (fits) run.push(event);
    else runs.push([event]);
    bytes = fits ? bytes + size : size;
  }
  return runs;
}
