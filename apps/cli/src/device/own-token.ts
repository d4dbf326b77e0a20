import { Client, type Schemas } from '#libs/client';
import { digestOf } from '#libs/platform/json';
import type { DataFolder } from '#libs/settings';
import { heldAmong } from '../devices';
import { remark } from '../terminal';

interface OwnDevice {
  readonly name: string;
  /** The device gets those of these scopes that the key holds. */
  readonly scopes: readonly string[];
  readonly again?: boolean;
  readonly onEnrolled: (slug: string) => void;
}

/**
 * Returns a device's token: the client's own, or else that of a device which its key enrols. A key
 * does so once, however many processes begin at the same time.
 */
export async function ownToken(
  folder: DataFolder,
  key: Client,
  me: Schemas['Me'],
  { name, scopes, again, onEnrolled }: OwnDevice,
): Promise<string> {
  if (me.deviceId) return key.token ?? '';
  const file = fileOf(me.principalId, name);
  const stored = await folder.read(file);
  if (stored && !again) return stored;
  const device = { name, kind: 'cli', scopes: heldAmong(me, scopes) } as const;
  const { id, slug, token } = await key.registerDevice(device);
  if (stored !== undefined) await folder.write(file, token);
  else if (!(await folder.create(file, token))) {
    await new Client(key.url, token).revokeDevice(id);
    return (await folder.read(file)) ?? token;
  }
  onEnrolled(slug);
  return token;
}

/**
 * Decides whether `--enroll-again` counts at this start. A flag that is left in a host's settings
 * or in a service's unit must not undo a revocation, so only its first use needs no terminal.
 */
export async function mayEnrollAgain(folder: DataFolder, command: string): Promise<boolean> {
  const file = `devices/${digestOf(command).slice(0, 16)}.enrolled-again`;
  if ((await folder.create(file, command)) || process.stdin.isTTY) return true;
  remark('--enroll-again is ignored, since it was given before. It now works only in a terminal.');
  return false;
}

export async function ownTokens(folder: DataFolder): Promise<string[]> {
  const files = (await folder.list('devices')).filter((file) => file.endsWith('.token'));
  return Promise.all(files.map(async (file) => (await folder.read(`devices/${file}`)) ?? ''));
}

/** Returns the token itself if it is a device's, or else that of the device which the key enrolled. */
export async function knownToken(
  folder: DataFolder,
  token: string,
  name: string,
): Promise<string | undefined> {
  const [, principalId = ''] = token.split('_');
  return isOfDevice(token) ? token : folder.read(fileOf(principalId, name));
}

/** This goes by the token's prefix, because the core may be out of reach. */
export function isOfDevice(token: string): boolean {
  return token.startsWith('tld_');
}

function fileOf(principalId: string, name: string): string {
  return `devices/${digestOf([principalId, name]).slice(0, 16)}.token`;
}
