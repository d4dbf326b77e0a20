import type { Streams } from '#libs/eventing';
import { checkedId } from '../principals/ids';
import { deviceOf, devices, type Device } from './device';

/** Refuses an id that names none of the principal's devices. */
export async function loadDevice(
  streams: Streams,
  principalId: string,
  id: string,
): Promise<Device> {
  return deviceOf(principalId, (await streams.load(devices, checkedId(id, 'device'))).state);
}
