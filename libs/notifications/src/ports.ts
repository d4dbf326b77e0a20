import type { Credential } from '#libs/identity';

export abstract class PrivateChats {
  /** Has the approval shown to a paired sender in private. The chat keeps it until that is done. */
  abstract showApproval(pairing: Credential, approvalId: string): Promise<void>;
}
