import { realpath } from 'node:fs/promises';
import path from 'node:path';
import type { Client, Schemas } from '#libs/client';
import type * as Device from '#libs/device';
import { messageOf } from '#libs/platform/logging';

export async function uploadNamedFile(
  client: Client,
  file: string,
  { name = path.basename(file), ...rest }: Partial<Parameters<typeof Device.uploadFile>[2]>,
): Promise<Schemas['Artifact']> {
  const { uploadFile } = await import('#libs/device');
  try {
    return await uploadFile(client, await realpath(file), { name, ...rest });
  } catch (cause) {
    throw new Error(`Cannot upload ${file}: ${messageOf(cause)}`, { cause });
  }
}
