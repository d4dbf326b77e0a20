import type { SessionChoice, SessionView, Span } from '#libs/contracts';
import type { Listing, PageRequest } from '#libs/eventing';
import type { Probe } from '#libs/platform/search';

export interface SessionSearch {
  readonly principalId: string;
  /** A shared device finds only the sessions that were opened on it. */
  readonly sharedDeviceId?: string;
  readonly probes: readonly Probe[];
  readonly choice: SessionChoice;
  /** Leaves out the conversations that wrote, or were given, a memory that has been forgotten. */
  readonly skipsForgotten?: boolean;
}

export interface Hit {
  readonly session: SessionView;
  /** Scores are comparable only within one search. */
  readonly score: number;
  /** The best match is in this span of the searchable text of the event with this revision. */
  readonly piece: { readonly revision: number; readonly isTitle: boolean; readonly span: Span };
  /** This event gave the session its title, if any did. */
  readonly titleRevision: number | null;
}

export abstract class SessionIndex {
  /** Returns the best match first, unless the choice names an order. */
  abstract find(search: SessionSearch, page: PageRequest): Promise<Listing<Hit>>;
}
