import { Forbidden, type PushView } from '#libs/contracts';
import type { Streams } from '#libs/eventing';
import {
  authorOf,
  checkedId,
  deviceOf,
  devices,
  loadDevice,
  type Caller,
  type Device,
  type DeviceEvent,
  type Grant,
} from '#libs/identity';

export function loadManaged(streams: Streams, caller: Grant, deviceId: string): Promise<Device> {
  return loadDevice(streams, caller.credential.principalId, managedId(caller, deviceId));
}

export async function changeManaged(
  streams: Streams,
  caller: Caller,
  deviceId: string,
  decision: (device: Device) => readonly DeviceEvent[],
): Promise<PushView> {
  const { principalId } = caller.credential;
  const id = managedId(caller, deviceId);
  const { state } = await streams.decide(devices, id, authorOf(caller), (device) =>
    decision(deviceOf(principalId, device)),
  );
  return pushViewOf(deviceOf(principalId, state));
}

function managedId(caller: Grant, deviceId: string): string {
  if (caller.manager || caller.credential.id === deviceId) return checkedId(deviceId, 'device');
  throw new Forbidden(
    "A device's notifications are managed by an owner, by a managing device, or by itself.",
  );
}

/** The push target is a secret, so the view leaves it out. */
export function pushViewOf({ push, mutedKinds }: Device): PushView {
  return { transport: push?.transport ?? null, issuedBy: push?.issuer?.id, mutedKinds };
}

/** A target is encrypted for this purpose, so that it decrypts only for its own device. */
export function purposeFor(deviceId: string): string {
  return `push target ${deviceId}`;
}
