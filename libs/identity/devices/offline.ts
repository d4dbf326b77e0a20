import type { Scope, TrailTip } from '#libs/contracts';
import type { Recorded } from '#libs/eventing';
import { digestOf } from '#libs/platform/json';
import { issuerOf, type Provenance } from '../principals/cascade';
import type { IssuedDelegation, OfflineEvent, OfflineTerms } from './events';

const REMEMBERED_TRAILS = 16;

/** A revoked device may upload its trail for this long after its last delegation has expired. */
const TRAIL_UPLOAD_GRACE_MS = 30 * 24 * 60 * 60 * 1000;

export interface Offline {
  readonly terms: OfflineTerms | null;
  readonly provenance: Provenance | null;
  readonly issued: IssuedDelegation | null;
  /** At this time the terms were last withdrawn, or the device was revoked while they held. */
  readonly cutOffAt: string | null;
  readonly tip: TrailTip | null;
  readonly recentTrails: readonly string[];
  /** The device finds its own copy of each erased trail by this last entry. */
  readonly erasedTrails: readonly TrailTip[];
}

export const NEVER_OFFLINE: Offline = {
  terms: null,
  provenance: null,
  issued: null,
  cutOffAt: null,
  tip: null,
  recentTrails: [],
  erasedTrails: [],
};

export function evolveOffline(
  offline: Offline,
  { type, data, at, actor, revision }: Recorded<OfflineEvent>,
): Offline {
  switch (type) {
    case 'device.delegation_enabled':
      return {
        ...offline,
        terms: { agent: data.agent, ttlSeconds: data.ttlSeconds, approvals: data.approvals },
        provenance: { issuer: issuerOf(actor), epoch: revision },
      };
    case 'device.delegation_withdrawn':
      return cutOff(offline, at);
    case 'device.delegation_issued':
      return {
        ...offline,
        issued: { digest: data.digest, issuedAt: data.issuedAt, expiresAt: data.expiresAt },
      };
    case 'device.trail_reconciled':
      return {
        ...offline,
        tip: data.tip,
        recentTrails: [...offline.recentTrails, data.trailId].slice(-REMEMBERED_TRAILS),
      };
    case 'device.trail_erased':
      return { ...offline, erasedTrails: [...offline.erasedTrails, data.tip] };
  }
}

export function cutOff(offline: Offline, at: string): Offline {
  return offline.terms ? { ...offline, terms: null, cutOffAt: at } : offline;
}

/** Tells whether a revoked device may have worked offline, so that its trail is still wanted. */
export function mayUploadTrail({ issued }: Offline, now: Date): boolean {
  return issued !== null && now.getTime() < Date.parse(issued.expiresAt) + TRAIL_UPLOAD_GRACE_MS;
}

/** The digest changes whenever the device has reason to ask the core about its offline work. */
export function offlineDigestOf(
  { terms, erasedTrails }: Offline,
  scopes: readonly Scope[],
): string | undefined {
  return terms || erasedTrails.length > 0
    ? digestOf([terms, scopes, erasedTrails.length])
    : undefined;
}
