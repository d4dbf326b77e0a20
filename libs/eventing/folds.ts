import { LRUCache } from 'lru-cache';
import { isTombstone } from '#libs/contracts/seals';
import { SharedChecks } from '#libs/platform/concurrency';
import { fold, lastOf, nextRevision, emptyFold, type Aggregate, type Folded } from './aggregate';
import { Histories } from './histories';
import type { Snapshots } from './snapshots';
import type { DomainEvent } from './store/catalogue';
import type { ChainedEvent } from './store/envelope';
import { collect, type EventStore } from './store/event-store';

export const CACHED_STREAMS = 4096;

/** A cold load reads at most about this many events, however long the stream. */
export const SNAPSHOT_EVERY = 64;

interface Cached<State = unknown> {
  folded: Folded<State>;
  after(event: ChainedEvent): Folded<State>;
}

/** Loads folded state from a bounded cache, a snapshot or the log, whichever is cheapest. */
export class Folds {
  readonly histories: Histories;
  private readonly cache = new LRUCache<string, Cached>({ max: CACHED_STREAMS });
  private readonly checks = new SharedChecks<Folded<unknown>>();

  constructor(
    private readonly store: EventStore,
    private readonly snapshots: Snapshots,
  ) {
    this.histories = new Histories(store);
  }

  /** Returns what this node saw last. It may be stale, so it counts only once it is checked. */
  cached<State>(stream: string): Folded<State> | undefined {
    return this.cache.get(stream)?.folded as Folded<State> | undefined;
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
        for (const event of page) this.histories.add(event);
      }
      this.remember(aggregate, start, folded);
      return folded;
    }) as Promise<Folded<State>>;
  }

  noteAppend<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    before: Folded<State>,
    after: Folded<State>,
    events: readonly ChainedEvent[],
  ): void {
    for (const event of events) this.histories.add(event);
    this.remember(aggregate, before, after);
  }

  /** Takes each event of the live feed, so that what other nodes write rarely outdates a guess. */
  readonly noteEvent = (event: ChainedEvent): void => {
    this.histories.add(event);
    if (isTombstone(event)) this.snapshots.discardUnsaved(event.stream);
    const cached = this.cache.peek(event.stream);
    if (cached?.folded.last?.hash !== event.prevHash) return;
    try {
      cached.folded = cached.after(event);
    } catch {
      // The next load fails in the same way, and reports it.
      this.cache.delete(event.stream);
    }
  };

  private remember<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    before: Folded<State>,
    folded: Folded<State>,
  ): void {
    const { stream, state, last } = folded;
    if (!last) return;
    const interval = (it: Folded<State>): number => Math.floor(nextRevision(it) / SNAPSHOT_EVERY);
    if (state !== undefined && interval(folded) > interval(before))
      this.snapshots.save(stream, aggregate.foldVersion, { ...last, state });

    const known = this.cached(stream);
    if (known && nextRevision(known) > last.revision) return;
    const cached: Cached<State> = {
      folded,
      after: (event) => fold(aggregate, cached.folded, [event]),
    };
    this.cache.set(stream, cached);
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
