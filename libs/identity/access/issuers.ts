import { Injectable } from '@nestjs/common';
import { Streams, type Folded, type Loader } from '#libs/eventing';
import { devices, type Device } from '../devices/device';
import { delegationOf, pushTargetOf, type Setting } from '../devices/settings';
import { isRevokedWithIssuer, type Issuer, type Revocable } from '../principals/cascade';
import { principals, type Principal } from '../principals/principal';

/** A chain lists a credential's issuers, nearest first. */
export interface Chain {
  readonly issuers: readonly Revocable[];
  /** These are the streams of the devices among them. The keys are all in the principal's stream. */
  readonly streams: readonly Folded<Device>[];
}

/** Returns the same chain, updated from newer states of its streams. */
export function chainIn(
  issuers: readonly Revocable[],
  principal: Principal | undefined,
  streams: readonly Folded<Device>[],
): Chain {
  const known = [...streams.flatMap(({ state }) => state ?? []), ...(principal?.keys ?? [])];
  return { issuers: issuers.flatMap(({ id }) => known.find((it) => it.id === id) ?? []), streams };
}

/** A chain ends where it would leave its principal. Each device in it costs a load, and a key none. */
export async function loadChain(
  from: Loader,
  first: Issuer | null,
  principal: Principal | undefined,
): Promise<Chain> {
  const issuers: Revocable[] = [];
  const streams: Folded<Device>[] = [];
  const find = async ({ kind, id }: Issuer): Promise<Revocable | undefined> => {
    if (kind === 'key') return principal?.keys.find((key) => key.id === id);
    const device = await from.load(devices, id);
    if (device.state?.principalId !== principal?.id) return undefined;
    streams.push(device);
    return device.state;
  };
  let issuer = first && (await find(first));
  while (issuer) {
    issuers.push(issuer);
    issuer = issuer.issuer && (await find(issuer.issuer));
  }
  return { issuers, streams };
}

@Injectable()
export class Issuers {
  constructor(private readonly streams: Streams) {}

  /** Drops a push target or delegation whose issuer is revoked, even before that is recorded. */
  async withoutRevoked(device: Device): Promise<Device> {
    const isGone = async (setting: Setting | undefined): Promise<boolean> => {
      if (!setting) return false;
      const { state: principal } = await this.streams.load(principals, device.principalId);
      const { issuers } = await loadChain(this.streams, setting.issuer, principal);
      return isRevokedWithIssuer(setting.id, issuers);
    };
    const [lostPush, lostDelegation] = await Promise.all([
      isGone(pushTargetOf(device)),
      isGone(delegationOf(device)),
    ]);
    return {
      ...device,
      push: lostPush ? null : device.push,
      offline: lostDelegation ? { ...device.offline, terms: null } : device.offline,
    };
  }
}
