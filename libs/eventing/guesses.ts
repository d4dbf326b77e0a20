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

interface Given {
  readonly folded: Folded<unknown>;
  /** This is absent if the state was read from the store, and so needs no check. */
  readonly reload?: () => Promise<Folded<unknown>>;
}

/**
 * Gives cached states without asking the store, and notes every state that it gives. Nothing that
 * rests on a guess counts until the store has confirmed it, either in an append or through `areCurrent`.
 */
export class Guesses implements Loader {
  private readonly given = new Map<string, Given>();

  /** Without `usesCache`, every state is read from the store, and still becomes a precondition. */
  constructor(
    private readonly folds: Folds,
    private readonly usesCache = true,
  ) {}

  /** A stream that is not cached is read from the store, unless the caller expects its state. */
  async load<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    id: string,
    expected?: Folded<State>,
  ): Promise<Folded<State>> {
    const stream = streamOf(aggregate, id);
    if (!this.given.has(stream)) {
      const reload = (): Promise<Folded<State>> => this.folds.current(aggregate, stream);
      const guess = this.usesCache ? (this.folds.cached(stream) ?? expected) : undefined;
      const given = guess ? { folded: guess, reload } : { folded: await reload() };
      // Callers who load one stream side by side must all get the state that is noted.
      if (!this.given.has(stream)) this.given.set(stream, given);
    }
    return this.given.get(stream)?.folded as Folded<State>;
  }

  /** An append checks its own stream anyway, so that one is left out. */
  preconditionsFor(appendedTo: string): Precondition[] {
    return [...this.given].flatMap(([stream, { folded }]) =>
      stream === appendedTo ? [] : { stream, revision: folded.last?.revision ?? null },
    );
  }

  /** Checks all guesses side by side, so that they share one round trip to the store. */
  async areCurrent(): Promise<boolean> {
    const checks = [...this.given.values()].map(
      async ({ folded, reload }) =>
        !reload || nextRevision(await reload()) === nextRevision(folded),
    );
    return (await Promise.all(checks)).every(Boolean);
  }
}
