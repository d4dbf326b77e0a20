import type { Role, Scope } from '#libs/contracts';
import type { DeviceRequest } from '#libs/identity';

/** Describes a browser with everything that its issuer can pass on, so that every screen opens. */
export function browserFor(
  issuer: { readonly scopes: readonly Scope[]; readonly roles: readonly Role[] },
  name = 'Browser',
): DeviceRequest & { kind: 'web' } {
  const isOwner = issuer.roles.includes('owner');
  return {
    name,
    kind: 'web',
    scopes: issuer.scopes,
    manager: isOwner,
    roles: issuer.roles.filter((role) => isOwner && (role === 'admin' || role === 'auditor')),
  };
}
