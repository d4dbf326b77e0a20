import type { Issuer, Provenance } from '../principals/cascade';
import type { Device } from './device';

/** A setting is a push target or delegation, which is revoked with the credential that set it. */
export interface Setting {
  readonly id: string;
  readonly issuer: Issuer;
}

export type SettingKind = 'push' | 'delegation';

/** The id holds the epoch, so keeping or removing one setting never touches its successor. */
export function settingOf(
  kind: SettingKind,
  deviceId: string,
  provenance: Provenance | null,
): Setting | undefined {
  if (!provenance?.issuer || provenance.issuer.id === deviceId) return undefined;
  return { id: `${kind}_${deviceId}_${provenance.epoch}`, issuer: provenance.issuer };
}

export function pushTargetOf({ id, push }: Device): Setting | undefined {
  return settingOf('push', id, push);
}

export function delegationOf({ id, offline }: Device): Setting | undefined {
  return settingOf('delegation', id, offline.terms && offline.provenance);
}
