import type { Catalogue, DomainEvent, Recorded } from './store/catalogue';
import type { ChainedEvent } from './store/envelope';

/** An aggregate is one kind of stream, with its events and their fold. State is immutable JSON. */
export interface Aggregate<State, E extends DomainEvent> {
  readonly category: string;
  readonly events: Catalogue<E>;
  /** Raise it whenever the state's shape or meaning changes: older snapshots are then ignored. */
  readonly foldVersion: number;
  readonly evolve: (state: State | undefined, event: Recorded<E>) => State | undefined;
}

/** This is a stream's state as of its `last` event. A stream that does not exist has neither. */
export interface Folded<State> {
  readonly stream: string;
  readonly state: State | undefined;
  readonly last: Pick<ChainedEvent, 'id' | 'revision' | 'hash' | 'principalId'> | null;
}

export function streamOf({ category }: { readonly category: string }, id: string): string {
  return `${category}-${id}`;
}

export function emptyFold<State>(stream: string): Folded<State> {
  return { stream, state: undefined, last: null };
}

export function nextRevision({ last }: Folded<unknown>): number {
  return last ? last.revision + 1 : 0;
}

export function lastOf({ id, revision, hash, principalId }: ChainedEvent): Folded<unknown>['last'] {
  return { id, revision, hash, principalId };
}

export function fold<State, E extends DomainEvent>(
  aggregate: Aggregate<State, E>,
  from: Folded<State>,
  envelopes: readonly ChainedEvent[],
): Folded<State> {
  return envelopes.reduce<Folded<State>>(({ stream, state }, envelope) => {
    const event = aggregate.events.read(envelope);
    // Skipping it could overlook a revocation that newer code has written.
    if (!event) throw new Error(`${stream} holds ${envelope.type}, which this code does not know.`);
    return { stream, state: aggregate.evolve(state, event), last: lastOf(envelope) };
  }, from);
}
