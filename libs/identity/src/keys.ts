import { Forbidden } from '#libs/eventing';
import { ROLES, SCOPES, type Role, type Scope } from '#libs/protocol';
import { assertHolds, type Grant } from './grant';
import { newId } from './ids';
import type { NewKey } from './principal';
import { mintToken } from './tokens';

/** The roles of the key that a deployment starts with, and of one that recovers it. */
export const FOUNDER_ROLES: readonly Role[] = ['owner', 'admin', 'auditor'];

export function mintKey(
  principalId: string,
  name: string,
  roles: readonly Role[],
  keyId = newId(),
): { key: NewKey; token: string } {
  const { token, tokenHash } = mintToken({ kind: 'key', id: keyId, principalId });
  return {
    key: { keyId, name, roles: ROLES.filter((role) => roles.includes(role)), tokenHash },
    token,
  };
}

/**
 * An admin passes on `admin` and `auditor` only if it holds them. An admin's key may make owner keys,
 * as it sets principals' scopes anyway. A device was only lent the role, and must not use it to
 * outgrow its own grant.
 */
export function assertMayIssue(
  admin: Grant,
  roles: readonly Role[],
  ownerScopes: readonly Scope[],
  allScopes: readonly Scope[] = SCOPES,
): void {
  assertHolds(admin, { roles: roles.filter((role) => role === 'admin' || role === 'auditor') });
  // Whoever has an admin's key can come by any owner's key, so it counts as holding everything.
  const conferred = roles.includes('admin')
    ? allScopes
    : roles.includes('owner')
      ? ownerScopes
      : undefined;
  if (admin.credential.kind === 'key') return;
  if (roles.includes('worker'))
    throw new Forbidden("Only an admin's key can issue a worker's, which reads conversations.");
  if (!conferred) return;
  if (!admin.manager)
    throw new Forbidden('A device must be a manager to issue an owner or admin key.');
  assertHolds(admin, { scopes: conferred });
}

/** Finds the stream that holds a key, which its id alone does not tell. */
export abstract class KeyOwners {
  abstract principalOf(keyId: string): Promise<string | undefined>;
}
