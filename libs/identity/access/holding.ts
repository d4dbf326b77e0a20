import { commonScopes, type Credential, type Reading } from '#libs/contracts';
import type { Folded } from '#libs/eventing';
import type { Device } from '../devices/device';
import type { Sender } from '../devices/sender';
import { isRevokedWithIssuer, type Issuer } from '../principals/cascade';
import type { Grant } from '../principals/grant';
import type { Principal } from '../principals/principal';
import type { Chain } from './issuers';

/** A holding is a credential's grant and token hash. An unknown credential has no hash. */
export interface Holding {
  readonly grant: Grant;
  readonly tokenHash?: string;
  readonly offline?: Device['offline'];
}

/** `device` is the credential's own stream if it is a device; a key lives in its principal's. */
export function holdingOf(
  credential: Credential,
  principal: Folded<Principal>,
  device: Folded<Device> | null,
  chain: Chain,
): Holding {
  const readings = readingsOf([principal, device, ...chain.streams]);
  const ceiling = principal.state?.scopes ?? [];
  const entry = entryOf(credential, principal.state, device);
  const isActive = entry?.revoked === false && !isRevokedWithIssuer(credential.id, chain.issuers);
  const active = isActive ? entry : undefined;
  return {
    tokenHash: entry?.tokenHash,
    offline: device?.state?.offline,
    grant: {
      credential,
      readings,
      revoked: !active,
      roles: active?.roles ?? [],
      manager: active?.manager ?? false,
      agent: active?.agent,
      sharedSince: entry?.sharedSince,
      scopes: commonScopes(active?.scopes ?? [], ceiling),
    },
  };
}

export function issuerOfHolder(
  { id }: Credential,
  principal: Folded<Principal>,
  device: Folded<Device> | null,
): Issuer | null {
  const holder = device ? device.state : principal.state?.keys.find((key) => key.id === id);
  return holder?.issuer ?? null;
}

/** A pairing stores its issuer's id alone. Whatever is not a key of the principal is a device. */
export function issuerOfPairing(
  { id }: Credential,
  principal: Folded<Principal>,
  sender: Folded<Sender>,
): Issuer | null {
  const issuedBy = sender.state?.pairings.find((pairing) => pairing.id === id)?.issuedBy;
  if (!issuedBy) return null;
  const isKey = principal.state?.keys.some((key) => key.id === issuedBy);
  return { kind: isKey ? 'key' : 'device', id: issuedBy };
}

/**
 * Tells whether two states of a principal give the same grants. Comparing by identity works because
 * a fold keeps the unchanged parts of a state.
 */
export function grantsAlike(a: Principal | undefined, b: Principal | undefined): boolean {
  return a?.scopes === b?.scopes && a?.keys === b?.keys;
}

/** A pairing holds no more than its surface, and ends with it or with its issuer. */
export function pairingGrantOf(
  credential: Credential,
  sender: Folded<Sender>,
  surface: Grant,
  chain: Chain,
): Grant {
  const pairing = sender.state?.pairings.find(({ id }) => id === credential.id);
  const revoked =
    surface.revoked || pairing?.revoked !== false || isRevokedWithIssuer(pairing.id, chain.issuers);
  const readings = [...surface.readings, ...readingsOf([sender, ...chain.streams])];
  const scopes = revoked ? [] : commonScopes(pairing.scopes, surface.scopes);
  return { credential, readings, revoked, roles: [], manager: false, scopes };
}

function readingsOf(streams: readonly (Folded<unknown> | null)[]): Reading[] {
  return streams.flatMap((folded) =>
    folded?.last ? { stream: folded.stream, revision: folded.last.revision } : [],
  );
}

type Entry = Pick<Device, 'tokenHash' | 'revoked' | 'roles' | 'manager' | 'scopes'> &
  Pick<Grant, 'agent' | 'sharedSince'>;

function entryOf(
  { id, principalId }: Credential,
  principal: Principal | undefined,
  device: Folded<Device> | null,
): Entry | undefined {
  if (device) return device.state?.principalId === principalId ? device.state : undefined;
  const key = principal?.keys.find((candidate) => candidate.id === id);
  if (!principal || !key) return undefined;
  // Only an owner's key acts with the principal's scopes.
  const isOwner = key.roles.includes('owner');
  return { manager: isOwner, scopes: isOwner ? principal.scopes : [], ...key };
}
