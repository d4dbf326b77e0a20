import type { IssuedItem } from '#libs/contracts';

/** This item was revoked with its issuer, but its own stream does not say so yet. */
export interface UnrecordedRevocation extends Pick<IssuedItem, 'id' | 'kind'> {
  readonly principalId: string;
  /** A push target or a delegation names its device here. Any other item has its own id. */
  readonly holderId: string;
}

export interface Descendant extends IssuedItem {
  /** This is false if the item is already revoked, or an earlier revocation kept it. */
  readonly isAtStake: boolean;
  /** The ids lead from the credential's own child down to this item. */
  readonly path: readonly string[];
}

/** Finds what a credential issued, which its stream does not record. No grant depends on it. */
export abstract class IssuedItems {
  /** Lists all that a key or device issued in its principal, directly or not, oldest first. */
  abstract descendantsOf(id: string): Promise<Descendant[]>;

  abstract unrecorded(limit: number): Promise<UnrecordedRevocation[]>;
}
