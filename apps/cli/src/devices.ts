import type { Client, Schemas } from '#libs/client';
import { when } from './terminal';

const DEVICE_ID = /^[0-9a-f]{24}$/;

export const CONVERSING_SCOPES = [
  'session.read',
  'session.write',
  'run.read',
  'run.write',
  'run.cancel',
];

/** These scopes let a device converse, approve, and lend or use a folder, but not run commands. */
export const EVERYDAY_SCOPES = [
  ...CONVERSING_SCOPES,
  'approval.read',
  'approval.resolve',
  'workspace.read',
  'workspace.write',
];

/** Returns those of the wanted scopes that the caller holds, since nobody can grant more. */
export function heldAmong({ scopes }: Schemas['Me'], wanted: readonly string[]): string[] {
  return scopes.filter((held) => wanted.includes(held));
}

/** An id wins over a slug, so that a slug which looks like an id cannot shield a device from revocation. */
export async function activeDeviceId(
  client: Client,
  idOrSlug: string,
  { orRevoked = false } = {},
): Promise<string> {
  if (DEVICE_ID.test(idOrSlug)) return idOrSlug;
  const named = (await client.listDevices()).filter(({ slug }) => slug === idOrSlug);
  const device =
    named.find(({ status }) => status === 'active') ?? (orRevoked ? named.at(-1) : undefined);
  if (!device) throw new Error(`No active device has the id or slug ${idOrSlug}.`);
  return device.id;
}

/** Looks in the log, which is all that an auditor may read. The caller's own devices come first. */
export async function deviceIdInLog(
  client: Client,
  idOrSlug: string,
  whenUnknown = `No device has had the id or slug ${idOrSlug}.`,
): Promise<string> {
  if (DEVICE_ID.test(idOrSlug)) return idOrSlug;
  const { principalId } = await client.me();
  const own = { streams: `principal-${principalId}`, type: 'principal.slug_claimed' };
  for (const query of [own, { type: 'device.registered' }]) {
    const holders = [];
    for await (const { type, data, at } of client.readLog(query)) {
      const claimsSlug = type === 'principal.slug_claimed' || type === 'device.registered';
      if (claimsSlug && data.slug === idOrSlug.toLowerCase())
        holders.push({ deviceId: data.deviceId, at });
    }
    const all = holders.map(({ deviceId, at }) => `${deviceId} (enrolled ${when(at)})`).join(', ');
    if (holders.length > 1)
      throw new Error(`Several devices have had the slug ${idOrSlug}. Give an id: ${all}.`);
    if (holders[0]) return holders[0].deviceId;
  }
  throw new Error(whenUnknown);
}
