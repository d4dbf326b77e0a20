import { Conflict, Invalid, isChannel, type DelegationTerms } from '#libs/contracts';
import { isSameTip, policyOf, type Delegation, type Tip } from '#libs/engine';
import { assertActive, type Device, type DeviceEvent, type OfflineTerms } from '#libs/identity';
import { digestOf } from '#libs/platform/json';

/** A delegation is renewed only after this share of its lifetime, so that an idle device rarely writes. */
const RENEWAL_SHARE = 1 / 24;

export type UnsignedDelegation = Omit<Delegation, 'issuedAt' | 'expiresAt' | 'key' | 'signature'>;

export function setTerms(device: Device, terms: OfflineTerms | null): DeviceEvent[] {
  const { id: deviceId, kind, offline } = device;
  if (digestOf(terms) === digestOf(offline.terms)) return [];
  if (!terms) return [{ type: 'device.delegation_withdrawn', data: { deviceId } }];
  assertActive(device, 'be given a delegation');
  if (isChannel(kind))
    throw new Invalid(`A device of kind ${kind} is a surface, and has no tools to use offline.`);
  return [{ type: 'device.delegation_enabled', data: { deviceId, ...terms } }];
}

/** Tells whether new terms let the device's user approve anything that the current ones do not. */
export function extendsApprovals(current: OfflineTerms | null, next: OfflineTerms | null): boolean {
  if (!next?.approvals) return false;
  return (
    !current?.approvals || next.agent !== current.agent || next.ttlSeconds > current.ttlSeconds
  );
}

export function termsOf({ offline: { terms } }: Device): OfflineTerms {
  if (terms) return terms;
  throw new Conflict(
    'delegation_not_enabled',
    'The owner has not enabled a delegation for this device.',
  );
}

/** No delegation is issued while the last one has the same content and is still recent. */
export function issueDelegation(
  device: Device,
  wanted: UnsignedDelegation,
  now: Date,
): DeviceEvent[] {
  const lifeMs = termsOf(device).ttlSeconds * 1000;
  if (!device.link)
    throw new Conflict(
      'device_not_attached',
      'A delegation is renewed only while its device is attached.',
    );
  const { issued, cutOffAt } = device.offline;
  const digest = digestOf([wanted, lifeMs, cutOffAt]);
  const ageMs = issued?.digest === digest ? now.getTime() - Date.parse(issued.issuedAt) : Infinity;
  if (ageMs < lifeMs * RENEWAL_SHARE) return [];
  const { deviceId, publicKey, scopes, agent } = wanted;
  const data = {
    deviceId,
    publicKey,
    scopes,
    agent: { name: agent.name, version: agent.version },
    policyVersion: policyOf(wanted).version,
    digest,
    issuedAt: now.toISOString(),
    expiresAt: new Date(now.getTime() + lifeMs).toISOString(),
  };
  return [{ type: 'device.delegation_issued', data }];
}

export function recordErasure(
  { id: deviceId, offline }: Device,
  trailId: string,
  tip: Tip,
): DeviceEvent[] {
  if (offline.erasedTrails.some((it) => isSameTip(it, tip))) return [];
  return [{ type: 'device.trail_erased', data: { deviceId, trailId, tip } }];
}

export function termsViewOf({ offline: { terms, provenance, issued } }: Device): DelegationTerms {
  const none = { agent: null, ttlSeconds: null, approvals: false };
  const issuedBy = terms ? provenance?.issuer?.id : undefined;
  return {
    enabled: terms !== null,
    ...(terms ?? none),
    issuedBy,
    expiresAt: issued?.expiresAt ?? null,
  };
}
