import { Subject, type Observable } from 'rxjs';
import { Refusal, Unavailable } from '#libs/contracts';
import { KeyedMutex, backoff, pause } from '#libs/platform/concurrency';
import { emptyFold, streamOf, type Aggregate, type Folded } from './aggregate';
import {
  PendingAppend,
  type AnyDecision,
  type Author,
  type Authored,
  type Sequel,
} from './decision';
import type { Folds } from './folds';
import { Guesses, type Loader } from './guesses';
import { AppendTooLarge } from './store/append';
import type { DomainEvent, Recorded } from './store/catalogue';
import type { ChainedEvent } from './store/envelope';
import {
  RevisionConflict,
  StoreUnavailable,
  eventsOf,
  type EventStore,
  type Precondition,
} from './store/event-store';

const MAX_CONFLICTS = 12;
const REPEAT_UNANSWERED_FOR_MS = 3000;

export interface Decided<State, E> extends Folded<State> {
  /** These are the decision's own events. */
  readonly events: readonly E[];
  /** These are all events of the append, with those of the sequels. */
  readonly stored: readonly ChainedEvent[];
}

interface Appended {
  readonly events: readonly ChainedEvent[];
  readonly seconds: number;
}

/** Loads aggregates, and runs the one decide loop: load, decide, append, and retry on a conflict. */
export class Streams implements Loader {
  /** Decisions on one stream queue here, so conflicts arise only between nodes. */
  private readonly mutex = new KeyedMutex();
  private readonly appends = new Subject<Appended>();
  /** Emits what this node itself has stored, for metrics and traces. */
  readonly appended: Observable<Appended> = this.appends;

  constructor(
    private readonly store: EventStore,
    private readonly folds: Folds,
  ) {}

  /** Sees every append that was acknowledged, on any node, before this call. */
  load<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    id: string,
  ): Promise<Folded<State>> {
    return this.folds.current(aggregate, streamOf(aggregate, id));
  }

  /**
   * Answers as if `read` used `load`, but in one round trip, even if one stream leads to the next.
   * `read` may run twice, so it must have no effect.
   */
  async loadTogether<T>(read: (streams: Loader) => Promise<T>): Promise<T> {
    const guesses = new Guesses(this.folds);
    const answer = read(guesses);
    await answer.catch(() => undefined);
    return (await guesses.areCurrent()) ? answer : read(this);
  }

  /** Reads a stream's events in their current versions, for what its folded state does not keep. */
  async *read<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    id: string,
    fromRevision?: number,
    limit?: number,
  ): AsyncIterable<Recorded<E>> {
    const pages = this.store.read(streamOf(aggregate, id), fromRevision, limit);
    for await (const envelope of eventsOf(pages)) {
      const event = aggregate.events.read(envelope);
      if (event) yield event;
    }
  }

  /**
   * Reads like `read`, but in pages, and mostly from memory. `end` must come from a state that the
   * store confirms, before or afterwards, because only that shows that the stream is not erased.
   */
  async *history<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    id: string,
    from: number,
    end: number,
  ): AsyncIterable<Recorded<E>[]> {
    for await (const page of this.folds.histories.between(streamOf(aggregate, id), from, end))
      yield page.flatMap((envelope) => aggregate.events.read(envelope) ?? []);
  }

  /** Works like `decide`, but skips the first read, since the stream most likely does not exist. */
  begin<State, E extends DomainEvent, Facts>(
    aggregate: Aggregate<State, E>,
    id: string,
    author: Author,
    decision: AnyDecision<State, NoInfer<E>, Facts>,
  ): Promise<Decided<State, E>> {
    const expected = emptyFold<State>(streamOf(aggregate, id));
    return this.loop(aggregate, id, { author, decision }, { expected });
  }

  decide<State, E extends DomainEvent, Facts>(
    aggregate: Aggregate<State, E>,
    id: string,
    author: Author,
    decision: AnyDecision<State, NoInfer<E>, Facts>,
    sequel?: Sequel<State, NoInfer<E>>,
  ): Promise<Decided<State, E>> {
    return this.loop(aggregate, id, { author, decision }, { sequel });
  }

  /**
   * The first attempt uses cached states, which may be stale, because the append checks their
   * revisions. A refusal or an empty decision appends nothing, so it checks them by reading.
   */
  private loop<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    id: string,
    first: Authored<State, E>,
    { expected, sequel }: { expected?: Folded<State>; sequel?: Sequel<State, E> },
  ): Promise<Decided<State, E>> {
    const stream = streamOf(aggregate, id);
    return this.mutex.run(stream, async () => {
      for (let conflicts = 0, isFirst = true; conflicts < MAX_CONFLICTS; isFirst = false) {
        const guesses = new Guesses(this.folds, isFirst);
        const before = await guesses.load(aggregate, id, expected);
        const pending = new PendingAppend(aggregate, before, guesses);
        try {
          const events = await pending.decide(first);
          if (sequel) await pending.continueAfter(events, sequel);
          if (events.length > 0) await this.commit(pending, guesses.preconditionsFor(stream));
          if (events.length > 0 || (await guesses.areCurrent()))
            return { events, stored: pending.events, ...pending.after };
        } catch (error) {
          if (error instanceof RevisionConflict) {
            if (conflicts++ > 0) await pause(backoff(conflicts, 1, 200));
          } else if (error instanceof AppendTooLarge && sequel) {
            sequel = undefined;
          } else if (!(error instanceof Refusal) || (await guesses.areCurrent())) {
            throw error;
          }
        }
      }
      throw new Unavailable(`Too many writers are contending for ${stream}. Try again.`);
    });
  }

  private async commit<State, E extends DomainEvent>(
    { aggregate, before, after, events }: PendingAppend<State, E>,
    preconditions: readonly Precondition[],
  ): Promise<void> {
    const began = performance.now();
    await this.append(events, before.last?.revision ?? null, preconditions);
    this.appends.next({ events, seconds: (performance.now() - began) / 1000 });
    this.folds.noteAppend(aggregate, before, after, events);
  }

  /** Repeats the same envelopes after an unknown outcome. Deciding anew could store them twice. */
  private async append(
    events: readonly ChainedEvent[],
    expected: number | null,
    preconditions: readonly Precondition[],
  ): Promise<void> {
    const giveUpAt = performance.now() + REPEAT_UNANSWERED_FOR_MS;
    let unanswered: StoreUnavailable | undefined;
    for (let attempt = 0; ; attempt += 1) {
      try {
        await this.store.append(events, expected, preconditions);
        return;
      } catch (error) {
        // If only a precondition has refused the repeat, the first attempt may still be stored.
        if (unanswered && error instanceof RevisionConflict && preconditions.length > 0)
          throw unanswered;
        if (!(error instanceof StoreUnavailable) || performance.now() >= giveUpAt) throw error;
        unanswered = error;
        await pause(backoff(attempt, 50, 500));
      }
    }
  }
}
