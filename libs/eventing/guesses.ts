import { nextRevision, streamOf, type Aggregate, type Folded } from './aggregate';
import type { Folds } from './folds';
import type { DomainEvent } from './store/catalogue';
import type { Precondition } from './store/event-store';

/** A loader gives the state of any stream. `Streams` is one, and always checks the store. */
export interface Loader {
  load<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    id: string,
  ): Promise<Folded<State>>;
}

interface Guess {
  readonly folded: Folded<unknown>;
  readonly reload: () => Promise<Folded<unknown>>;
}

/**
 * Gives cached states without asking the store, and notes each one. Nothing that was derived from
 * them counts until the store has confirmed them all, either in an append or through `hold`.
 */
export class Guesses implements Loader {
  private readonly taken = new Map<string, Guess>();

  constructor(private readonly folds: Folds) {}

  /** A stream that is not cached is read from the store, unless the caller expects its state. */
  load<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    id: string,
    expected?: Folded<State>,
  ): Promise<Folded<State>> {
    const stream = streamOf(aggregate, id);
    const reload = (): Promise<Folded<State>> => this.folds.current(aggregate, stream);
    const folded = this.taken.get(stream)?.folded ?? this.folds.cached(stream) ?? expected;
    if (!folded) return reload();
    this.taken.set(stream, { folded, reload });
    return Promise.resolve(folded as Folded<State>);
  }

  /** An append checks its own stream anyway, so that one is left out. */
  preconditionsFor(appendedTo: string): Precondition[] {
    return [...this.taken].flatMap(([stream, { folded }]) =>
      stream === appendedTo ? [] : { stream, revision: folded.last?.revision ?? null },
    );
  }

  /** Checks all guesses side by side, so that they share one round trip to the store. */
  async hold(): Promise<boolean> {
    const checks = [...this.taken.values()].map(
      async ({ folded, reload }) => nextRevision(await reload()) === nextRevision(folded),
    );
    return (await Promise.all(checks)).every(Boolean);
  }
}
