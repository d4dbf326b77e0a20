import type { FoundCall, Name, NameKind, Outcome } from '#libs/contracts';
import type { Head } from '#libs/contracts/seals';
import type { Envelope, Listing, PageRequest, Position } from '#libs/eventing';
import type { Filter } from './filter';

/** Finds the heads of the streams that have grown since their last seal. The seal stream is not among them. */
export abstract class UnsealedHeads {
  abstract oldest(limit: number): Promise<Head[]>;
  abstract count(): Promise<number>;
}

export type EventAddress = Pick<Envelope, 'position' | 'stream' | 'revision'>;

export interface Matches {
  readonly addresses: readonly EventAddress[];
  /** The index holds the log up to this position, and knows nothing of what follows. */
  readonly reach: Position;
}

/** Selects what a device and those whom it let in have done, and the calls that they had a hand in. */
export interface Involvement {
  readonly deviceId: string;
  /** These are the device, and the credentials and schedules that came of it. */
  readonly actorIds: readonly string[];
  readonly since: Date | undefined;
}

/** Finds where events are stored. Each method returns at most `limit` addresses. */
export abstract class EventIndex {
  /** Returns the oldest matches first, and does not wait for the index to catch up. */
  abstract after(filter: Filter, position: Position, limit: number): Promise<Matches>;

  /** Returns the newest matches first. */
  abstract before(
    filter: Filter,
    position: Position | undefined,
    limit: number,
  ): Promise<EventAddress[]>;

  /** Returns what the actors wrote, and what their calls wrote outside a session, oldest first. */
  abstract causedBy(
    involvement: Involvement,
    after: Position,
    limit: number,
  ): Promise<EventAddress[]>;
}

/** A call must meet every field that is given. */
export interface CallSearch extends Pick<
  Filter,
  'principalId' | 'sessionId' | 'deviceId' | 'tools' | 'since' | 'until'
> {
  readonly callIds?: readonly string[];
  /** These are the names of the tools of `deviceId`, which are unique only within its principal. */
  readonly deviceTools?: { readonly principalId: string; readonly pattern: string };
  readonly words?: string;
  readonly outcomes?: readonly Outcome[];
  readonly approverIds?: readonly string[];
  readonly involvement?: Involvement;
}

export abstract class CallIndex {
  /** Lists the newest calls first. */
  abstract find(search: CallSearch, page: PageRequest): Promise<Listing<FoundCall>>;
}

export interface NameSearch {
  readonly ids?: readonly string[];
  readonly kinds?: readonly NameKind[];
  /** Each of these words must begin a word of the name. */
  readonly words?: string;
}

export abstract class NameIndex {
  /** Lists the newest things first. */
  abstract find(search: NameSearch, page: PageRequest): Promise<Listing<Name>>;

  /** An id that has no name, or whose thing was erased, is left out. */
  abstract of(ids: readonly string[]): Promise<ReadonlyMap<string, Name>>;
}
