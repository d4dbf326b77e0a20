import { setImmediate } from 'node:timers/promises';
import { BEGINNING, hashOf, type ChainedEvent } from './envelope';
import { eventsOf, type EventStore } from './event-store';

export class CopyRefused extends Error {}

type CopyPhase = 'checking' | 'copying' | 'comparing';

/** `total` is unknown while the source is being checked. */
export type CopyProgress = (phase: CopyPhase, done: number, total?: number) => void;

export interface CopyReport {
  readonly events: number;
  /** An earlier attempt had already copied this many of the events. */
  readonly resumedAt: number;
}

export interface CheckedLog {
  readonly pages: () => AsyncIterable<readonly ChainedEvent[]>;
  readonly count: number;
  /** These are the hashes of the first events of the streams that do not begin at revision 0. */
  readonly lateStarts: ReadonlySet<string>;
}

/**
 * Copies a log into a store that is empty or holds its start. Unless the target goes on
 * `beyond` that log, it stays marked as partial until the caller removes the mark.
 */
export async function transfer(
  source: CheckedLog,
  target: EventStore,
  progress: CopyProgress,
): Promise<{ resumedAt: number; beyond: boolean }> {
  const { count: resumedAt, beyond } = await commonStart(source, target, progress);
  if (beyond) return { resumedAt, beyond };

  await target.setPartial(true);
  for await (const { store, done } of oneAhead(missingPages(source, target, resumedAt))) {
    await store();
    progress('copying', done, source.count);
  }
  return { resumedAt, beyond };
}

async function* missingPages(
  source: CheckedLog,
  target: EventStore,
  copied: number,
): AsyncIterable<{ store: () => Promise<void>; done: number }> {
  const begins = ({ revision, hash }: ChainedEvent): boolean =>
    revision === 0 || source.lateStarts.has(hash);
  let done = 0;
  for await (const page of source.pages()) {
    const missing = page.slice(Math.max(0, copied - done));
    done += page.length;
    if (missing.length > 0) yield { store: target.preparePage(missing, begins), done };
  }
}

/** Finds how much of the source the target holds. Up to there, it must hold nothing else. */
export async function commonStart(
  source: CheckedLog,
  target: EventStore,
  progress: CopyProgress,
): Promise<{ count: number; beyond: boolean }> {
  const originals = eventsOf(source.pages());
  let count = 0;
  try {
    for await (const copy of eventsOf(target.readAll(BEGINNING))) {
      const original = await originals.next();
      if (original.done) return { count, beyond: true };
      if (original.value.hash !== copy.hash || hashOf(copy) !== copy.hash) {
        throw new CopyRefused(
          `The target differs from the source at ${copy.stream}, revision ${copy.revision}. Copy into an empty store.`,
        );
      }
      progress('comparing', ++count, source.count);
    }
    return { count, beyond: false };
  } finally {
    await originals.return();
  }
}

/** Prepares the next page while the target stores this one. */
async function* oneAhead<Page>(pages: AsyncIterable<Page>): AsyncIterable<Page> {
  const reading = pages[Symbol.asyncIterator]();
  try {
    let current = await reading.next();
    while (!current.done) {
      // The target gets its page first, since preparing the next would hold up the sending.
      const next = setImmediate().then(() => reading.next());
      // Its failure is thrown once it is awaited, and must not end the process before that.
      next.catch(() => undefined);
      yield current.value;
      current = await next;
    }
  } finally {
    await reading.return?.();
  }
}
