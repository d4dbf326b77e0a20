import { Forbidden } from '#libs/contracts';
import { digestOf } from '#libs/platform/json';
import { appendsIn } from './append';
import type { ChainedEvent, Envelope, Position } from './envelope';

export const PAGE_EVENTS = 1000;
export const PAGE_BYTES = 4 * 1024 * 1024;

/** A page is never empty. It ends with the event that takes it to either limit. */
export type Page = readonly Envelope[];

/** An append depends on another stream's ending at this revision. Null expects no stream. */
export interface Precondition {
  readonly stream: string;
  readonly revision: number | null;
}

/** A stream does not end where the append expected. Nothing was stored. */
export class RevisionConflict extends Error {
  constructor(readonly stream: string) {
    super(`The stream ${stream} does not end at the expected revision.`);
  }
}

/** The store did not answer. An append may or may not have happened, and can be repeated. */
export class StoreUnavailable extends Error {}

/** The store rejects this node's user or password. It serves the node again once it accepts them. */
export class CredentialsRejected extends StoreUnavailable {}

/** Every store implements this port, and `test/contract` tests each of them against it. */
export abstract class EventStore {
  /** Names this copy of the log. A position means something only in the store that gave it. */
  abstract readonly id: string;

  /** Tells logs apart like `id`, but may be shown to anybody: list cursors are signed with the id. */
  get fingerprint(): string {
    return digestOf(['fingerprint', this.id]);
  }

  /**
   * Stores the events as given, all or none, if their stream ends at `expectedRevision`. Null
   * expects no stream, which may then begin at any revision. Repeating an append that was stored
   * succeeds and stores nothing; any other mismatch is a `RevisionConflict`.
   *
   * So is a precondition that does not hold. Its check sees every append that was acknowledged
   * before this call. Only on PostgreSQL is the check also atomic with the append.
   */
  abstract append(
    events: readonly ChainedEvent[],
    expectedRevision: number | null,
    preconditions?: readonly Precondition[],
  ): Promise<void>;

  /** Reads a stream from a revision on, including every append acknowledged before the call. */
  abstract read(stream: string, fromRevision?: number, limit?: number): AsyncIterable<Page>;

  /** Reads the events of all streams after a position, in commit order, up to the present. */
  abstract readAll(after: Position, limit?: number): AsyncIterable<Page>;

  /** Reads like `readAll`, and then follows live, without gap or repeat, until the signal aborts. */
  abstract subscribe(after: Position, signal: AbortSignal): AsyncIterable<Page>;

  /** Returns the position of the last event that the feed will deliver. */
  abstract head(): Promise<Position>;

  /** Removes a stream's events before a revision. The stream's last event always stays. */
  abstract truncate(stream: string, beforeRevision: number): Promise<void>;

  /** Tells whether a copy into this store is unfinished. Such a log may lack a revocation. */
  abstract isPartial(): Promise<boolean>;
  abstract setPartial(partial: boolean): Promise<void>;

  /** If this log is a copy for inspection only, this returns the hash of the token that opens it. */
  abstract inspector(): Promise<string | undefined>;
  abstract setInspector(tokenHash: string): Promise<void>;

  /**
   * Returns the function that stores a page of another log, in its order, so that a copy can encode
   * one page while it stores another. That need not be atomic, and nobody else may write meanwhile.
   * `begins` tells whether an event is the first of its stream.
   */
  preparePage(
    page: readonly ChainedEvent[],
    begins: (event: ChainedEvent) => boolean,
  ): () => Promise<void> {
    return async () => {
      for (const [first, ...rest] of appendsIn(page))
        await this.append([first, ...rest], begins(first) ? null : first.revision - 1);
    };
  }

  abstract close(): Promise<void>;
}

export async function* eventsOf<Event>(
  pages: AsyncIterable<readonly Event[]>,
): AsyncGenerator<Event, void> {
  for await (const page of pages) yield* page;
}

export async function collect(pages: AsyncIterable<Page>): Promise<Envelope[]> {
  const events: Envelope[] = [];
  for await (const page of pages) events.push(...page);
  return events;
}

export function readOnly(store: EventStore): EventStore {
  const refuse = (): Promise<never> =>
    Promise.reject(new Forbidden('This log is an imported copy for inspection, and is read-only.'));
  const writes = { append: refuse, preparePage: () => refuse, truncate: refuse };
  return new Proxy(store, {
    get: (_, name): unknown => Reflect.get(Object.hasOwn(writes, name) ? writes : store, name),
  });
}
