import { Forbidden, ROLES, type Role } from '#libs/contracts';
import type { NewKey } from './events';
import { assertHolds, type Grant } from './grant';
import { newId } from './ids';
import { mintToken } from './tokens';

export const FOUNDER_ROLES: readonly Role[] = ['owner', 'admin', 'auditor'];

export function mintKey(
  principalId: string,
  name: string,
  roles: readonly Role[],
  keyId = newId(),
): { key: NewKey; token: string } {
  const { token, tokenHash } = mintToken({ kind: 'key', id: keyId, principalId });
  const key = { keyId, name, roles: ROLES.filter((role) => roles.includes(role)), tokenHash };
  return { key, token };
}

/**
 * An admin passes on `admin` and `auditor` only if it holds them. It may make owner keys, as it sets
 * principals' scopes anyway. A device was only lent the role, and issues no keys at all.
 */
export function assertMayIssue(admin: Grant, roles: readonly Role[]): void {
  if (admin.credential.kind !== 'key')
    throw new Forbidden("Only a key issues keys. Use an admin's key instead of this device.");
  assertHolds(admin, { roles: roles.filter((role) => role === 'admin' || role === 'auditor') });
}

/** Finds the stream that holds a key, which its id alone does not tell. */
export abstract class KeyOwners {
  abstract principalOf(keyId: string): Promise<string | undefined>;
}
