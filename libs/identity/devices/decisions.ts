import {
  Conflict,
  Invalid,
  NOTICE_KINDS,
  RateLimited,
  SHARED_SCOPES,
  Unauthenticated,
  commonScopes,
  isChannel,
  type NoticeKind,
  type Scope,
  type ToolOffer,
} from '#libs/contracts';
import { MINUTE_MS, withinMinute } from '#libs/platform/concurrency';
import { digestOf } from '#libs/platform/json';
import { revocationOf, type Cascade } from '../principals/cascade';
import type { Device } from './device';
import type { DetachReason, DeviceEvent, PushTarget, Registration } from './events';
import { delegationOf, pushTargetOf } from './settings';

const FREE_LINKS_PER_MINUTE = 10;
const SPACING_MS = MINUTE_MS / FREE_LINKS_PER_MINUTE;

export function registerDevice(device: Device | undefined, data: Registration): DeviceEvent[] {
  return device ? [] : [{ type: 'device.registered', data }];
}

interface NewLink {
  readonly linkId: string;
  readonly nodeId: string;
  readonly tools: readonly ToolOffer[];
  readonly now: Date;
}

/** A device has one live link: a new one replaces the old. */
export function attachDevice(device: Device, link: NewLink): DeviceEvent[] {
  const { linkId, nodeId, tools, now } = link;
  if (device.revoked) throw new Unauthenticated('This device has been revoked.');
  if (tools.length > 0 && isChannel(device.kind)) {
    throw new Invalid(`A device of kind ${device.kind} is a surface, and offers no tools.`);
  }
  assertSteady(device.attachments, now);
  const changed = digestOf(tools) === device.toolsDigest ? null : tools;
  return [
    ...(device.link ? detachDevice(device, { linkId: device.link.id, reason: 'replaced' }) : []),
    { type: 'device.attached', data: { deviceId: device.id, linkId, nodeId, tools: changed } },
  ];
}

/** Ends only the link that it names, so the late close of an old socket changes nothing. */
export function detachDevice(
  device: Device,
  { linkId, reason }: { linkId: string; reason: DetachReason },
): DeviceEvent[] {
  if (device.link?.id !== linkId) return [];
  return [
    { type: 'device.detached', data: { deviceId: device.id, epoch: device.link.epoch, reason } },
  ];
}

export function setDeviceScopes(device: Device, wanted: readonly Scope[]): DeviceEvent[] {
  assertActive(device, 'be given scopes');
  const scopes = commonScopes(wanted);
  if (scopes.join() === device.scopes.join()) return [];
  return [{ type: 'device.scopes_changed', data: { deviceId: device.id, scopes } }];
}

/** Sharing is final, because a token that other people may have copied never becomes private again. */
export function shareDevice(device: Device): DeviceEvent[] {
  assertActive(device, 'be shared');
  assertShareable(device.kind);
  if (device.sharedSince) return [];
  return [
    { type: 'device.shared', data: { deviceId: device.id } },
    ...setDeviceScopes(device, commonScopes(device.scopes, SHARED_SCOPES)),
  ];
}

export function assertShareable(kind: string): void {
  if (isChannel(kind))
    throw new Invalid(`A device of kind ${kind} cannot be shared. Pair other people as guests.`);
}

export function setPush(device: Device, push: PushTarget): DeviceEvent[] {
  assertActive(device, 'get pushes');
  return [{ type: 'device.push_set', data: { deviceId: device.id, ...push } }];
}

export function removePush({ id: deviceId, push }: Device): DeviceEvent[] {
  return push ? [{ type: 'device.push_removed', data: { deviceId, reason: 'requested' } }] : [];
}

/** Drops only the target that was found dead, and not one that was set since. */
export function dropDeadPush({ id: deviceId, push }: Device, epoch: number): DeviceEvent[] {
  return push?.epoch === epoch
    ? [{ type: 'device.push_removed', data: { deviceId, reason: 'dead' } }]
    : [];
}

export function setMutes(device: Device, wanted: readonly NoticeKind[]): DeviceEvent[] {
  assertActive(device, 'mute anything');
  const kinds = NOTICE_KINDS.filter((kind) => wanted.includes(kind));
  if (kinds.join() === device.mutedKinds.join()) return [];
  return [{ type: 'device.mutes_changed', data: { deviceId: device.id, kinds } }];
}

export function revokeDevice(device: Device, cascade: Cascade | null): DeviceEvent[] {
  const revocation = revocationOf(device, cascade);
  return revocation
    ? [{ type: 'device.revoked', data: { deviceId: device.id, ...revocation } }]
    : [];
}

export function revokeSetting(device: Device, settingId: string): DeviceEvent[] {
  const deviceId = device.id;
  if (pushTargetOf(device)?.id === settingId)
    return [{ type: 'device.push_removed', data: { deviceId, reason: 'revoked' } }];
  if (delegationOf(device)?.id === settingId)
    return [{ type: 'device.delegation_withdrawn', data: { deviceId } }];
  return [];
}

export function assertActive({ revoked }: Device, action: string): void {
  if (revoked) throw new Conflict('device_revoked', `A revoked device cannot ${action}.`);
}

/**
 * Beyond ten links a minute, each must keep its distance from the last. A link that closes while
 * it waits is never recorded, so a flapping device cannot flood the log, yet one that steadies is
 * attached within seconds.
 */
function assertSteady(attachments: readonly string[], now: Date): void {
  const recent = withinMinute(attachments, now);
  if (recent.length < FREE_LINKS_PER_MINUTE) return;
  const waitMs = Math.max(...recent.map(Date.parse)) + SPACING_MS - now.getTime();
  if (waitMs > 0) throw new RateLimited('This device links too often.', Math.ceil(waitMs / 1000));
}
