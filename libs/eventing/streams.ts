import { Subject, type Observable } from 'rxjs';
import { Refusal, Unavailable } from '#libs/contracts';
import { KeyedMutex, backoff, pause } from '#libs/platform/concurrency';
import { fold, nextRevision, streamOf, emptyFold, type Aggregate, type Folded } from './aggregate';
import type { Folds } from './folds';
import type { DomainEvent, Recorded } from './store/catalogue';
import { chain, type Actor, type ChainedEvent } from './store/envelope';
import { RevisionConflict, StoreUnavailable, eventsOf, type EventStore } from './store/event-store';

const MAX_CONFLICTS = 12;
const REPEAT_UNANSWERED_FOR_MS = 3000;

export interface Author {
  readonly actor: Actor;
  readonly correlationId: string | null;
  /** If this write begins a stream, this is its owner. Later events keep their stream's owner. */
  readonly principalId?: string;
  /** A writer that reacts to the stream itself leaves this out. The cause is then the last event. */
  readonly causationId?: string | null;
}

export interface Moment {
  readonly now: Date;
  readonly revision: number;
}

/** A decision may run several times, on ever newer state, so it must have no effect of its own. */
export type Decision<State, E> = (state: State | undefined, moment: Moment) => readonly E[];

/**
 * An informed decision needs facts from outside its stream. `gather` runs before every attempt, so
 * the facts are always read after the state to which they are applied.
 */
interface InformedDecision<State, E, Facts> {
  readonly gather: (state: State | undefined, moment: Moment) => Facts | Promise<Facts>;
  readonly decide: (state: State | undefined, facts: Facts, moment: Moment) => readonly E[];
}

type AnyDecision<State, E, Facts> = Decision<State, E> | InformedDecision<State, E, Facts>;

export interface Decided<State, E> extends Folded<State> {
  readonly events: readonly E[];
}

interface Appended {
  readonly events: readonly ChainedEvent[];
  readonly seconds: number;
}

/** Loads aggregates, and runs the one decide loop: load, decide, append, and retry on a conflict. */
export class Streams {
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

  /** Works like `decide`, but skips the first read, since the stream most likely does not exist. */
  begin<State, E extends DomainEvent, Facts>(
    aggregate: Aggregate<State, E>,
    id: string,
    author: Author,
    decision: AnyDecision<State, NoInfer<E>, Facts>,
  ): Promise<Decided<State, E>> {
    return this.decide(aggregate, id, author, decision, emptyFold(streamOf(aggregate, id)));
  }

  /**
   * The first attempt uses the cached state, which may be stale, because the append checks the
   * revision anyway. A refusal or an empty decision appends nothing, so it is retried on fresh
   * state.
   */
  decide<State, E extends DomainEvent, Facts>(
    aggregate: Aggregate<State, E>,
    id: string,
    author: Author,
    decision: AnyDecision<State, NoInfer<E>, Facts>,
    guessIfUncached?: Folded<State>,
  ): Promise<Decided<State, E>> {
    const stream = streamOf(aggregate, id);
    return this.mutex.run(stream, async () => {
      let guess = this.folds.cached<State>(stream) ?? guessIfUncached;
      for (let conflicts = 0; conflicts < MAX_CONFLICTS; guess = undefined) {
        const before = guess ?? (await this.folds.current(aggregate, stream));
        try {
          const now = new Date();
          const moment = { now, revision: nextRevision(before) };
          const events =
            typeof decision === 'function'
              ? decision(before.state, moment)
              : decision.decide(before.state, await decision.gather(before.state, moment), moment);
          if (events.length > 0) return await this.commit(aggregate, before, events, author, now);
          if (!guess) return { ...before, events };
        } catch (error) {
          if (error instanceof RevisionConflict) {
            if (conflicts++ > 0) await pause(backoff(conflicts, 1, 200));
          } else if (!(guess && error instanceof Refusal)) {
            throw error;
          }
        }
      }
      throw new Unavailable(`Too many writers are contending for ${stream}. Try again.`);
    });
  }

  private async commit<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    before: Folded<State>,
    events: readonly E[],
    { actor, correlationId, principalId, causationId }: Author,
    now: Date,
  ): Promise<Decided<State, E>> {
    const { stream, last } = before;
    const drafts = events.map(({ type, data }) => ({
      type,
      schemaVersion: aggregate.events.versionOf(type),
      at: now.toISOString(),
      principalId: last ? last.principalId : (principalId ?? null),
      actor,
      correlationId,
      causationId: causationId === undefined ? (last?.id ?? null) : causationId,
      data,
    }));
    const chained = chain(stream, last, drafts);
    // We fold before we append, so that an event which the fold cannot take is never stored.
    const after = fold(aggregate, before, chained);
    const began = performance.now();
    await this.append(chained, last?.revision ?? null);
    this.appends.next({ events: chained, seconds: (performance.now() - began) / 1000 });
    this.folds.remember(aggregate, before, after);
    return { ...after, events };
  }

  /** Repeats the same envelopes after an unknown outcome. Deciding anew could store them twice. */
  private async append(events: readonly ChainedEvent[], expected: number | null): Promise<void> {
    const giveUpAt = performance.now() + REPEAT_UNANSWERED_FOR_MS;
    for (let attempt = 0; ; attempt += 1) {
      try {
        await this.store.append(events, expected);
        return;
      } catch (error) {
        if (!(error instanceof StoreUnavailable) || performance.now() >= giveUpAt) throw error;
        await pause(backoff(attempt, 50, 500));
      }
    }
  }
}
