import { Catalogue, type Recorded } from '#libs/event-store';
import {
  Conflict,
  Invalid,
  NotFound,
  Unauthenticated,
  withinMinute,
  type Aggregate,
} from '#libs/eventing';
import { digestOf } from '#libs/json';
import {
  CHANNELS,
  commonScopes,
  contractOf,
  type DeviceKind,
  type Role,
  type Scope,
  type ToolOffer,
} from '#libs/protocol';
import { assertSteady } from './damping';

/** What a new device is to be, and to hold. */
export interface DeviceRequest {
  readonly name: string;
  readonly kind: DeviceKind;
  readonly scopes: readonly Scope[];
  readonly manager: boolean;
  readonly roles: readonly Role[];
}

export interface Registration extends DeviceRequest {
  readonly deviceId: string;
  readonly principalId: string;
  readonly slug: string;
  readonly tokenHash: string;
  readonly enrolledBy: string;
}

export type DetachReason = 'closed' | 'replaced' | 'node_lost';

/** None of these may carry a session's id: a device's life is its own, apart from any session. */
export type DeviceEvent =
  | { type: 'device.registered'; data: Registration }
  | {
      type: 'device.attached';
      /** `tools` is null when they are those of the previous link. */
      data: {
        deviceId: string;
        linkId: string;
        nodeId: string;
        tools: readonly ToolOffer[] | null;
      };
    }
  | { type: 'device.detached'; data: { deviceId: string; epoch: number; reason: DetachReason } }
  | { type: 'device.scopes_changed'; data: { deviceId: string; scopes: Scope[] } }
  | { type: 'device.revoked'; data: { deviceId: string } };

export interface Link {
  readonly id: string;
  /** The revision of its `device.attached`. */
  readonly epoch: number;
}

export interface Device extends Pick<DeviceRequest, 'kind' | 'scopes' | 'manager' | 'roles'> {
  readonly id: string;
  readonly principalId: string;
  readonly slug: string;
  readonly tokenHash: string;
  readonly revoked: boolean;
  readonly link: Link | null;
  /** When its links began, within a minute before the last. */
  readonly attachments: readonly string[];
  /** When its last link ended. */
  readonly detachedAt: string | null;
  /** Of the tools that it last registered: all of them together, and the contract of each. */
  readonly toolsDigest: string | null;
  readonly contracts: readonly string[];
}

export const devices: Aggregate<Device, DeviceEvent> = {
  category: 'device',
  foldVersion: 2,
  events: new Catalogue<DeviceEvent>({
    'device.registered': [],
    'device.attached': [],
    'device.detached': [],
    'device.scopes_changed': [],
    'device.revoked': [],
  }),
  evolve,
};

function evolve(device: Device | undefined, event: Recorded<DeviceEvent>): Device | undefined {
  if (event.type === 'device.registered') {
    const { deviceId: id, principalId, slug, kind, scopes, manager, roles, tokenHash } = event.data;
    const unattached = {
      link: null,
      attachments: [],
      detachedAt: null,
      toolsDigest: null,
      contracts: [],
    };
    return {
      id,
      principalId,
      slug,
      kind,
      scopes,
      manager,
      roles,
      tokenHash,
      revoked: false,
      ...unattached,
    };
  }
  if (!device) return undefined;
  switch (event.type) {
    case 'device.attached': {
      const { linkId, tools } = event.data;
      const registered = tools && {
        toolsDigest: digestOf(tools),
        contracts: tools.map(contractOf),
      };
      const attachments = [...withinMinute(device.attachments, new Date(event.at)), event.at];
      return { ...device, ...registered, attachments, link: { id: linkId, epoch: event.revision } };
    }
    case 'device.detached':
      return { ...device, link: null, detachedAt: event.at };
    case 'device.scopes_changed':
      return { ...device, scopes: event.data.scopes };
    case 'device.revoked':
      return { ...device, revoked: true, link: null, contracts: [] };
  }
}

export function deviceOf(principalId: string, device: Device | undefined): Device {
  if (device?.principalId !== principalId) throw new NotFound('device');
  return device;
}

export function registerDevice(device: Device | undefined, data: Registration): DeviceEvent[] {
  return device ? [] : [{ type: 'device.registered', data }];
}

export interface Attachment {
  readonly linkId: string;
  readonly nodeId: string;
  readonly tools: readonly ToolOffer[];
  readonly now: Date;
}

/** A device has one live link: a new one replaces the old. */
export function attachDevice(
  device: Device,
  { linkId, nodeId, tools, now }: Attachment,
): DeviceEvent[] {
  if (device.revoked) throw new Unauthenticated('This device has been revoked.');
  if (tools.length > 0 && CHANNELS.some((channel) => channel === device.kind)) {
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
  if (device.revoked)
    throw new Conflict('device_revoked', 'A revoked device cannot be given scopes.');
  const scopes = commonScopes(wanted);
  if (scopes.join() === device.scopes.join()) return [];
  return [{ type: 'device.scopes_changed', data: { deviceId: device.id, scopes } }];
}

/** Final. It also ends the link, and no event ever follows it. */
export function revokeDevice(device: Device): DeviceEvent[] {
  return device.revoked ? [] : [{ type: 'device.revoked', data: { deviceId: device.id } }];
}
