import { LRUCache } from 'lru-cache';
import { Background, SharedChecks } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import { fold, lastOf, nextRevision, emptyFold, type Aggregate, type Folded } from './aggregate';
import type { Snapshots } from './snapshots';
import type { DomainEvent } from './store/catalogue';
import { collect, type EventStore } from './store/event-store';

export const CACHED_STREAMS = 4096;

/** A cold load reads at most about this many events, however long the stream. */
export const SNAPSHOT_EVERY = 64;

/** Loads folded state from a bounded cache, a snapshot or the log, whichever is cheapest. */
export class Folds {
  private readonly cache = new LRUCache<string, Folded<unknown>>({ max: CACHED_STREAMS });
  private readonly checks = new SharedChecks<Folded<unknown>>();
  private readonly saving: Background;

  constructor(
    private readonly store: EventStore,
    private readonly snapshots: Snapshots,
    log: Log,
  ) {
    this.saving = new Background(log.failure('could not save a snapshot'));
  }

  /** Returns what this node saw last. It may be stale, so only an append may rely on it. */
  cached<State>(stream: string): Folded<State> | undefined {
    return this.cache.get(stream) as Folded<State> | undefined;
  }

  /** Returns a state that includes every append acknowledged before this call. */
  current<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    stream: string,
  ): Promise<Folded<State>> {
    return this.checks.run(stream, async () => {
      const start = this.cached<State>(stream) ?? (await this.restore(aggregate, stream));
      let folded = start;
      for await (const page of this.store.read(stream, nextRevision(start))) {
        folded = fold(aggregate, folded, page);
      }
      this.remember(aggregate, start, folded);
      return folded;
    }) as Promise<Folded<State>>;
  }

  remember<State>(
    { foldVersion }: { readonly foldVersion: number },
    before: Folded<State>,
    after: Folded<State>,
  ): void {
    const { stream, state, last } = after;
    const cached = this.cached(stream);
    if (!last || (cached && nextRevision(cached) > last.revision)) return;
    this.cache.set(stream, after);

    const interval = (folded: Folded<State>): number =>
      Math.floor(nextRevision(folded) / SNAPSHOT_EVERY);
    if (state !== undefined && interval(after) > interval(before)) {
      this.saving.run(() => this.snapshots.save(stream, foldVersion, { ...last, state }));
    }
  }

  close(): Promise<void> {
    return this.saving.stop();
  }

  /** A snapshot counts only if the log still holds the very event that it was taken at. */
  private async restore<State, E extends DomainEvent>(
    { foldVersion }: Aggregate<State, E>,
    stream: string,
  ): Promise<Folded<State>> {
    const snapshot = await this.snapshots.find(stream, foldVersion);
    if (!snapshot) return emptyFold(stream);
    const [event] = await collect(this.store.read(stream, snapshot.revision, 1));
    if (event?.hash !== snapshot.hash) return emptyFold(stream);
    return { stream, state: snapshot.state as State, last: lastOf(event) };
  }
}
