import { createWriteStream } from 'node:fs';
import { mkdtemp, realpath, rename, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import type { Client } from '#libs/client';
import {
  VERSION_WITH_ARTIFACTS,
  type ExportHeader,
  type KeyedHasher,
  type Verification,
} from '#libs/contracts/seals';
import { messageOf } from '#libs/platform/logging';
import { flushFolder } from '#libs/settings/environment';
import { interruption } from '../signals';
import { ArtifactSpool } from './artifact-spool';
import { LogSpool } from './log-spool';

/** A file with problems gets this ending, since an earlier one may hold what it lacks. */
export const INCOMPLETE = '.incomplete';

const MAX_ROUNDS = 20;

interface ExportRequest {
  readonly selection: ExportHeader['selection'];
  readonly withArtifacts: boolean;
  readonly backup?: {
    readonly key: KeyedHasher;
    readonly settings: string;
    /** This runs as soon as the target is known to be writable, so no backup is ever without its key. */
    readonly keepKey: () => Promise<void>;
  };
}

export interface WrittenExport extends Omit<Verification, 'lateStarts'> {
  readonly file: string;
}

/** Writes the file whole or not at all, and checks it on the way. A damaged log is written too, as the evidence. */
export async function writeExport(
  client: Client,
  name: string,
  { selection, withArtifacts, backup }: ExportRequest,
): Promise<WrittenExport> {
  const { signal } = interruption();
  // The finished file is renamed into place, which would replace a link, a pipe or a device.
  if ((await stat(name).catch(() => undefined))?.isFile() === false)
    throw new Error(`${name} is not a regular file.`);
  const real = await realpath(name).catch(() => name);
  const folder = await mkdtemp(`${real}.partial-`).catch((error: unknown) => {
    const [reason = ''] = messageOf(error).split(',');
    throw new Error(`Cannot write into ${path.dirname(path.resolve(real))}: ${reason}`);
  });
  try {
    await backup?.keepKey();
    const log = new LogSpool(client, selection, path.join(folder, 'log'), signal);
    const files = new ArtifactSpool(client, log.artifacts, folder, signal, backup?.key);
    await untilConsistent(async () => {
      if (backup) await client.request('post', '/v1/audit/seals', { signal });
      await log.catchUp();
      return !withArtifacts || files.catchUp();
    });
    const report = await log.finish();
    const problems = log.artifacts.problems();

    const draft = path.join(folder, 'whole');
    await writeDraft(draft, name.endsWith('.gz'), withArtifacts, signal, async function* () {
      yield* log.text(
        withArtifacts ? { version: VERSION_WITH_ARTIFACTS, settings: backup?.settings } : {},
      );
      if (withArtifacts) yield* files.text();
    });
    const ending = withArtifacts && report.problemCount + problems.length > 0 ? INCOMPLETE : '';
    await rename(draft, real + ending);
    await flushFolder(path.dirname(real));
    const artifacts = { areIncluded: withArtifacts, sound: log.artifacts.sound(), problems };
    return { file: ending ? real + ending : name, report, artifacts };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/**
 * The server goes on working during the first round, which is long. A second round brings what was
 * stored or erased meanwhile. An artifact that could not be fetched takes yet another, because only
 * the later log tells whether it was erased or is lost.
 */
async function untilConsistent(round: () => Promise<boolean>): Promise<void> {
  await round();
  for (let rounds = 1; !(await round()); rounds += 1)
    if (rounds === MAX_ROUNDS)
      throw new Error('New artifacts keep vanishing before they can be read. Try again later.');
}

function writeDraft(
  file: string,
  isCompressed: boolean,
  withArtifacts: boolean,
  signal: AbortSignal,
  text: () => AsyncIterable<Buffer | string>,
): Promise<void> {
  // Most files are compressed already, so a thorough search for repeats would only take longer.
  const level = withArtifacts ? constants.Z_BEST_SPEED : constants.Z_DEFAULT_COMPRESSION;
  const packing = isCompressed ? createGzip({ level }) : new PassThrough();
  return pipeline(text, packing, createWriteStream(file, { mode: 0o600, flush: true }), { signal });
}
