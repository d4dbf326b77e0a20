import {
  Forbidden,
  type Credential,
  type Origin,
  type Reading,
  type Role,
  type Scope,
} from '#libs/contracts';
import type { Author } from '#libs/eventing';

/** A grant says what a credential may do right now. A revoked credential holds nothing. */
export interface Grant {
  readonly credential: Credential;
  readonly revoked: boolean;
  readonly roles: readonly Role[];
  /** Owners and some devices manage their principal's devices. */
  readonly manager: boolean;
  /** A worker's key serves this agent. */
  readonly agent?: string;
  /** Other people have used the device too since this time. */
  readonly sharedSince?: string;
  /** These are the effective scopes, which lie within the principal's own. */
  readonly scopes: readonly Scope[];
  readonly readings: readonly Reading[];
}

export interface Caller extends Grant {
  readonly requestId: string;
  /** If the request is traced, this names its span in W3C form. */
  readonly traceparent?: string;
}

/** Returns the device's id if it is shared, and so sees only what was opened on it. */
export function sharedDeviceOf({ credential, sharedSince }: Grant): string | undefined {
  return sharedSince === undefined ? undefined : credential.id;
}

export function originOf({ kind, id }: Credential): Origin {
  return { kind, id };
}

export function authorOf({
  credential,
  requestId,
}: Pick<Caller, 'credential' | 'requestId'>): Required<Author> {
  return {
    actor: originOf(credential),
    principalId: credential.principalId,
    correlationId: requestId,
    causationId: null,
  };
}

/** Checks a scope that the route cannot declare, because it depends on the request's content. */
export function assertHasScope(
  { credential, scopes }: Pick<Grant, 'credential' | 'scopes'>,
  scope: Scope,
): void {
  if (!scopes.includes(scope))
    throw new Forbidden(`This needs the scope ${scope}, which this ${credential.kind} lacks.`);
}

/** Nobody grants more than they hold. */
export function assertHolds(
  grant: Grant,
  { scopes = [], roles = [] }: { scopes?: readonly Scope[]; roles?: readonly Role[] },
): void {
  const lacking = [
    ...scopes.filter((scope) => !grant.scopes.includes(scope)),
    ...roles.filter((role) => !grant.roles.includes(role)).map((role) => `the ${role} role`),
  ];
  if (lacking.length > 0) {
    throw new Forbidden(
      `This ${grant.credential.kind} cannot grant what it does not hold: ${lacking.join(', ')}.`,
    );
  }
}
