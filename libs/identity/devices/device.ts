import { NotFound, contractOf, type NoticeKind } from '#libs/contracts';
import { Catalogue, Streams, type Aggregate, type Moment, type Recorded } from '#libs/eventing';
import { withinMinute } from '#libs/platform/concurrency';
import { digestOf } from '#libs/platform/json';
import {
  afterRevocation,
  issuedBy,
  issuerOf,
  type Provenance,
  type Revocable,
} from '../principals/cascade';
import { authorOf, type Caller } from '../principals/grant';
import { checkedId } from '../principals/ids';
import { DEVICE_STREAM, type DeviceEvent, type DeviceRequest, type PushTarget } from './events';
import { NEVER_OFFLINE, cutOff, evolveOffline, type Offline } from './offline';

export interface Link {
  readonly id: string;
  /** The epoch is the revision of the link's `device.attached`. */
  readonly epoch: number;
}

export interface Device
  extends Pick<DeviceRequest, 'kind' | 'scopes' | 'manager' | 'roles'>, Revocable {
  readonly principalId: string;
  readonly slug: string;
  readonly tokenHash: string;
  readonly sharedSince?: string;
  readonly link: Link | null;
  /** The device's latest links began at these times, all within a minute. */
  readonly attachments: readonly string[];
  readonly detachedAt: string | null;
  /** If the core ended the last link, the device is probably about to return. */
  readonly droppedByCore: boolean;
  /** The digest and the contracts describe the tools that it last registered. */
  readonly toolsDigest: string | null;
  readonly contracts: readonly string[];
  readonly push: (PushTarget & Provenance) | null;
  readonly mutedKinds: readonly NoticeKind[];
  readonly offline: Offline;
}

export const devices: Aggregate<Device, DeviceEvent> = {
  category: 'device',
  foldVersion: 7,
  events: new Catalogue(DEVICE_STREAM),
  evolve,
};

const NEW_DEVICE = {
  link: null,
  attachments: [],
  detachedAt: null,
  droppedByCore: false,
  toolsDigest: null,
  contracts: [],
  push: null,
  mutedKinds: [],
  offline: NEVER_OFFLINE,
};

function evolve(device: Device | undefined, event: Recorded<DeviceEvent>): Device | undefined {
  if (event.type === 'device.registered') {
    const { deviceId: id, principalId, slug, kind, scopes, manager, roles, tokenHash } = event.data;
    const registered = { id, principalId, slug, kind, scopes, manager, roles, tokenHash };
    const sharing = event.data.shared && { sharedSince: event.at };
    return { ...NEW_DEVICE, ...registered, ...sharing, ...issuedBy(event.actor) };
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
    case 'device.detached': {
      const droppedByCore = ['node_unavailable', 'node_lost'].includes(event.data.reason);
      return { ...device, link: null, detachedAt: event.at, droppedByCore };
    }
    case 'device.scopes_changed':
      return { ...device, scopes: event.data.scopes };
    case 'device.shared':
      return { ...device, sharedSince: event.at, manager: false, roles: [] };
    case 'device.push_set': {
      const { transport, encryptedTarget } = event.data;
      const provenance = { issuer: issuerOf(event.actor), epoch: event.revision };
      return { ...device, push: { transport, encryptedTarget, ...provenance } };
    }
    case 'device.push_removed':
      return { ...device, push: null };
    case 'device.mutes_changed':
      return { ...device, mutedKinds: event.data.kinds };
    case 'device.revoked':
      return {
        ...afterRevocation(device, event.data.cascade),
        link: null,
        contracts: [],
        push: null,
        offline: cutOff(device.offline, event.at),
      };
    default:
      return { ...device, offline: evolveOffline(device.offline, event) };
  }
}

export function deviceOf(principalId: string, device: Device | undefined): Device {
  if (device?.principalId !== principalId) throw new NotFound('device');
  return device;
}

export async function decideOnDevice(
  streams: Streams,
  caller: Pick<Caller, 'credential' | 'requestId'>,
  id: string,
  decision: (device: Device, moment: Moment) => DeviceEvent[],
): Promise<Device> {
  const { principalId } = caller.credential;
  const { state } = await streams.decide(
    devices,
    checkedId(id, 'device'),
    authorOf(caller),
    (current, moment) => decision(deviceOf(principalId, current), moment),
  );
  return deviceOf(principalId, state);
}

/** Refuses an id that names none of the principal's devices. */
export async function loadDevice(
  streams: Streams,
  principalId: string,
  id: string,
): Promise<Device> {
  return deviceOf(principalId, (await streams.load(devices, checkedId(id, 'device'))).state);
}
