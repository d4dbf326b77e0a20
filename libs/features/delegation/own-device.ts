import { Forbidden } from '#libs/contracts';
import type { Streams } from '#libs/eventing';
import { loadDevice, type Device, type Grant } from '#libs/identity';

export function ownDeviceId({ credential }: Grant): string {
  if (credential.kind === 'device') return credential.id;
  throw new Forbidden("This needs a device's own token, not a key.");
}

export function loadOwnDevice(streams: Streams, caller: Grant): Promise<Device> {
  return loadDevice(streams, caller.credential.principalId, ownDeviceId(caller));
}
