import { jsonBytes } from '#libs/platform/json';
import { BEGINNING, hashOf, type ChainedEvent } from './envelope';
import { PAGE_BYTES, PAGE_EVENTS, eventsOf, type EventStore } from './event-store';

export class CopyRefused extends Error {}

type CopyPhase = 'checking' | 'copying' | 'comparing';

/** `total` is unknown while the source is being checked. */
export type CopyProgress = (phase: CopyPhase, done: number, total?: number) => void;

export interface CopyReport {
  readonly events: number;
  /** An earlier attempt had already copied this many of the events. */
  readonly resumedAt: number;
}

interface CheckedLog {
  readonly events: () => AsyncIterable<ChainedEvent>;
  readonly count: number;
  /** These are the hashes of the first events of the streams that do not begin at revision 0. */
  readonly lateStarts: ReadonlySet<string>;
}

/**
 * Copies a log into a store that is empty or holds its start, and compares the two. Unless the
 * target goes on `beyond` that log, it stays marked as partial until the caller removes the mark.
 */
export async function transfer(
  source: CheckedLog,
  target: EventStore,
  progress: CopyProgress,
): Promise<{ resumedAt: number; beyond: boolean }> {
  const { count: resumedAt, beyond } = await commonStart(source, target, progress);
  if (beyond) return { resumedAt, beyond };

  await target.setPartial(true);
  const begins = ({ revision, hash }: ChainedEvent): boolean =>
    revision === 0 || source.lateStarts.has(hash);
  let done = resumedAt;
  for await (const page of pagesOf(source.events(), resumedAt)) {
    await target.appendPage(page, begins);
    progress('copying', (done += page.length), source.count);
  }
  if ((await commonStart(source, target, progress)).count !== source.count)
    throw new CopyRefused(
      'The source changed while it was read. Let nothing write to it, and try again.',
    );
  return { resumedAt, beyond };
}

/** Finds how much of the source the target holds. Up to there, it must hold nothing else. */
async function commonStart(
  source: CheckedLog,
  target: EventStore,
  progress: CopyProgress,
): Promise<{ count: number; beyond: boolean }> {
  const originals = source.events()[Symbol.asyncIterator]();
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
    await originals.return?.();
  }
}

async function* pagesOf(
  events: AsyncIterable<ChainedEvent>,
  skip: number,
): AsyncIterable<ChainedEvent[]> {
  const page: ChainedEvent[] = [];
  let [seen, bytes] = [0, 0];
  for await (const event of events) {
    if (++seen <= skip) continue;
    page.push(event);
    bytes += jsonBytes(event.data);
    if (page.length < PAGE_EVENTS && bytes < PAGE_BYTES) continue;
    yield page.splice(0);
    bytes = 0;
  }
  if (page.length > 0) yield page;
}
