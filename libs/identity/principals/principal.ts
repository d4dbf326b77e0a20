import { NotFound, commonScopes, type Role, type Scope } from '#libs/contracts';
import { Catalogue, Streams, type Aggregate, type Author, type Recorded } from '#libs/eventing';
import { digestOf } from '#libs/platform/json';
import type { Budget } from '#libs/settings';
import { afterRevocation, issuedBy, revocationOf, type Cascade, type Revocable } from './cascade';
import { PRINCIPAL_STREAM, type NewKey, type PrincipalEvent } from './events';
import { checkedId } from './ids';

export interface Key extends Revocable {
  readonly roles: readonly Role[];
  readonly agent?: string;
  readonly tokenHash: string;
}

export interface SlugClaim {
  readonly slug: string;
  readonly deviceId: string;
  readonly at: string;
}

export interface Principal {
  readonly id: string;
  readonly scopes: readonly Scope[];
  /** We remember every scope ever held, so that one which an admin removed is not granted again. */
  readonly knownScopes: readonly Scope[];
  /** These limits override the deployment's budget. */
  readonly budget: Budget;
  readonly keys: readonly Key[];
  readonly slugs: readonly SlugClaim[];
}

export const principals: Aggregate<Principal, PrincipalEvent> = {
  category: 'principal',
  foldVersion: 3,
  events: new Catalogue(PRINCIPAL_STREAM),
  evolve,
};

function evolve(
  principal: Principal | undefined,
  event: Recorded<PrincipalEvent>,
): Principal | undefined {
  if (event.type === 'principal.created') {
    const { principalId: id, scopes } = event.data;
    return { id, scopes, knownScopes: scopes, budget: {}, keys: [], slugs: [] };
  }
  if (!principal) return undefined;
  switch (event.type) {
    case 'principal.scopes_changed': {
      const { scopes } = event.data;
      const knownScopes = commonScopes([...principal.knownScopes, ...scopes]);
      return { ...principal, scopes, knownScopes };
    }
    case 'principal.budget_set':
      return { ...principal, budget: event.data.budget };
    case 'principal.key_issued': {
      const { keyId: id, roles, agent, tokenHash } = event.data;
      const key = { id, roles, ...(agent && { agent }), tokenHash, ...issuedBy(event.actor) };
      return { ...principal, keys: [...principal.keys, key] };
    }
    case 'principal.key_revoked':
      return {
        ...principal,
        keys: principal.keys.map((key) =>
          key.id === event.data.keyId ? afterRevocation(key, event.data.cascade) : key,
        ),
      };
    case 'principal.slug_claimed': {
      const { slug, deviceId } = event.data;
      const others = principal.slugs.filter((claim) => claim.slug !== slug);
      return { ...principal, slugs: [...others, { slug, deviceId, at: event.at }] };
    }
  }
}

export function existingPrincipal(principal: Principal | undefined): Principal {
  if (!principal) throw new NotFound('principal');
  return principal;
}

export async function decideOnPrincipal(
  streams: Streams,
  id: string,
  author: Author,
  decision: (principal: Principal) => PrincipalEvent[],
): Promise<Principal> {
  const { state } = await streams.decide(
    principals,
    checkedId(id, 'principal'),
    author,
    (current) => decision(existingPrincipal(current)),
  );
  return existingPrincipal(state);
}

/** A principal never exists without a key. */
export function createPrincipal(
  principalId: string,
  name: string,
  scopes: readonly Scope[],
  key: NewKey,
): PrincipalEvent[] {
  return [
    { type: 'principal.created', data: { principalId, name, scopes: commonScopes(scopes) } },
    { type: 'principal.key_issued', data: { principalId, ...key } },
  ];
}

export function setPrincipalScopes(
  principal: Principal,
  wanted: readonly Scope[],
): PrincipalEvent[] {
  const scopes = commonScopes(wanted);
  if (scopes.join() === principal.scopes.join()) return [];
  return [{ type: 'principal.scopes_changed', data: { principalId: principal.id, scopes } }];
}

/** Adds those of the deployment's scopes that the principal has never held. */
export function grantNewScopes(principal: Principal, all: readonly Scope[]): PrincipalEvent[] {
  const fresh = all.filter((scope) => !principal.knownScopes.includes(scope));
  return setPrincipalScopes(principal, [...principal.scopes, ...fresh]);
}

export function setBudget(principal: Principal, budget: Budget): PrincipalEvent[] {
  if (digestOf(budget) === digestOf(principal.budget)) return [];
  return [{ type: 'principal.budget_set', data: { principalId: principal.id, budget } }];
}

export function issueKey(principal: Principal, key: NewKey): PrincipalEvent[] {
  if (principal.keys.some(({ id }) => id === key.keyId)) return [];
  return [{ type: 'principal.key_issued', data: { principalId: principal.id, ...key } }];
}

export function revokeKey(
  principal: Principal,
  keyId: string,
  cascade: Cascade | null,
): PrincipalEvent[] {
  const key = principal.keys.find(({ id }) => id === keyId);
  if (!key) throw new NotFound('key');
  const revocation = revocationOf(key, cascade);
  if (!revocation) return [];
  return [
    { type: 'principal.key_revoked', data: { principalId: principal.id, keyId, ...revocation } },
  ];
}

/**
 * Gives a device the slug it wants, or else the first free one with a suffix. `formerHolder` is a
 * device known to be gone for good, whose claim no longer counts.
 */
export function claimSlug(
  principal: Principal,
  { wanted, deviceId, formerHolder }: { wanted: string; deviceId: string; formerHolder?: string },
): PrincipalEvent[] {
  if (principal.slugs.some((claim) => claim.deviceId === deviceId)) return [];
  const held = new Set(
    principal.slugs.filter((claim) => claim.deviceId !== formerHolder).map(({ slug }) => slug),
  );
  let slug = wanted;
  for (let n = 2; held.has(slug); n += 1) slug = `${wanted.slice(0, 32 - `-${n}`.length)}-${n}`;
  return [{ type: 'principal.slug_claimed', data: { principalId: principal.id, slug, deviceId } }];
}
