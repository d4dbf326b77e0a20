// A backup holds no usable secret, so that it can go to an auditor. The key is a file of its own.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { jsonIn } from '#libs/contracts/seals';
import { flushFolder, readText } from '#libs/settings';
import { INCOMPLETE } from '../audit/export-writer';

export interface KeyFileOption {
  readonly keyFile?: string;
}

export function keyFileOf(backup: string, { keyFile }: KeyFileOption): string {
  return (
    keyFile ?? `${backup.endsWith(INCOMPLETE) ? backup.slice(0, -INCOMPLETE.length) : backup}.key`
  );
}

/** Returns undefined if the file is missing. */
export function readKeyFile(file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  const text = readText(file, file).trim();
  const quoted = jsonIn(text);
  return typeof quoted === 'string' ? quoted : text;
}

/** A key with white space is quoted, since editors and `readKeyFile` do not keep it at the ends. */
export async function writeKeyFile(file: string, secret: string): Promise<void> {
  const text = /[\s"]/.test(secret) ? JSON.stringify(secret) : secret;
  await writeFile(file, `${text}\n`, { flag: 'wx', mode: 0o600, flush: true });
  await flushFolder(path.dirname(file));
}
