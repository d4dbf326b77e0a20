import { fold, nextRevision, type Aggregate, type Folded } from './aggregate';
import type { Loader } from './guesses';
import type { DomainEvent } from './store/catalogue';
import { chain, type Actor, type ChainedEvent } from './store/envelope';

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
  /** States from this loader may be cached. If one was stale, the decision is made again. */
  readonly others: Loader;
  /** Earlier decisions of the same append have made these events, so the state includes them. */
  readonly unstored: readonly ChainedEvent[];
}

/** A decision may run several times, on ever newer state, so it must have no effect of its own. */
export type Decision<State, E> = (state: State | undefined, moment: Moment) => readonly E[];

/**
 * An informed decision needs facts from outside its stream. `gather` runs before every attempt, so
 * the facts are always read after the state to which they are applied.
 */
interface InformedDecision<State, E, Facts> {
  gather(state: State | undefined, moment: Moment): Facts | Promise<Facts>;
  decide(state: State | undefined, facts: Facts, moment: Moment): readonly E[];
}

export type AnyDecision<State, E, Facts = unknown> =
  Decision<State, E> | InformedDecision<State, E, Facts>;

export interface Authored<State, E> {
  readonly author: Author;
  readonly decision: AnyDecision<State, E>;
}

/**
 * Names the decision, if any, that would follow these events at once, so that both can share one
 * append. That only saves time: whatever a sequel does must also get done without it.
 */
export type Sequel<State, E> = (
  state: State | undefined,
  events: readonly E[],
) => Authored<State, E> | undefined;

/** Collects the events of one append, from one or more decisions. */
export class PendingAppend<State, E extends DomainEvent> {
  after: Folded<State>;
  events: readonly ChainedEvent[] = [];

  constructor(
    readonly aggregate: Aggregate<State, E>,
    readonly before: Folded<State>,
    private readonly others: Loader,
  ) {
    this.after = before;
  }

  async decide({ author, decision }: Authored<State, E>): Promise<readonly E[]> {
    const { after, others, events: unstored } = this;
    const moment = { now: new Date(), revision: nextRevision(after), others, unstored };
    const events =
      typeof decision === 'function'
        ? decision(after.state, moment)
        : decision.decide(after.state, await decision.gather(after.state, moment), moment);
    this.add(events, author, moment.now.toISOString());
    return events;
  }

  /** A sequel that fails is left out. It will be decided again on its own, and reported then. */
  async continueAfter(events: readonly E[], sequel: Sequel<State, E>): Promise<void> {
    for (let latest = events; latest.length > 0;) {
      const next = sequel(this.after.state, latest);
      latest = next ? await this.decide(next).catch(() => []) : [];
    }
  }

  private add(events: readonly E[], author: Author, at: string): void {
    const { stream, last } = this.after;
    const { actor, correlationId, principalId = null, causationId = last?.id ?? null } = author;
    const drafts = events.map(({ type, data }) => ({
      type,
      schemaVersion: this.aggregate.events.versionOf(type),
      at,
      principalId: last ? last.principalId : principalId,
      actor,
      correlationId,
      causationId,
      data,
    }));
    const chained = chain(stream, last, drafts);
    // We fold before we append, so that an event which the fold cannot take is never stored.
    this.after = fold(this.aggregate, this.after, chained);
    this.events = [...this.events, ...chained];
  }
}
