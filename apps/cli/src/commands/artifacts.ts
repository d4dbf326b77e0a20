import { existsSync } from 'node:fs';
import path from 'node:path';
import { safeFileName, sizeOf } from '#libs/contracts/vocabulary';
import { listing } from '../output';
import { interruption } from '../signals';
import { PROGRAM, shortened, when } from '../terminal';
import { uploadNamedFile } from '../upload';
import type { Command } from './command';
import type { Limit } from './options';

interface UploadOptions {
  readonly name?: string;
  readonly session?: string;
  readonly trusted?: boolean;
}

export function addArtifacts(program: Command): void {
  const artifacts = program.subcommand('artifacts', 'list, upload, download and delete files');

  artifacts
    .subcommand('list', 'list artifacts, newest first', { isDefault: true })
    .option('--session <id>', 'list only those of this session')
    .limited()
    .requests(async (client, { session, limit }: Limit & { session?: string }) => {
      const items = await client.list('/v1/artifacts', { query: { sessionId: session }, limit });
      return listing(items, `No artifacts yet. "${PROGRAM} artifacts upload" adds one.`, {
        ID: 'id',
        NAME: ({ name }) => shortened(name, 48),
        SIZE: ({ bytes }) => sizeOf(bytes),
        SESSION: 'sessionId',
        STORED: ({ storedAt }) => when(storedAt),
      });
    });

  artifacts
    .subcommand('upload <file>', 'store a file that all your devices can reach')
    .option('--name <name>', "the artifact's name (default: the file's)")
    .option('--session <id>', 'delete it together with this session')
    .option('--trusted', 'mark it as your own words, so that it taints no session')
    .requests(async (client, file: string, { name, session, trusted }: UploadOptions) => {
      const trust = trusted ? 'USER' : undefined;
      const artifact = await uploadNamedFile(client, file, { name, sessionId: session, trust });
      return { json: artifact, text: `Stored ${sizeOf(artifact.bytes)} as ${artifact.id}.` };
    });

  artifacts
    .command('download <id> [file]')
    .description('save an artifact, by default under its own name in this folder')
    .option('--force', 'replace a file that exists')
    .requests(async (client, id: string, given?: string, options?: { force?: boolean }) => {
      const artifact = await client.request('get', '/v1/artifacts/{id}', { id });
      const file = given ?? safeFileName(artifact.name);
      if (!options?.force && existsSync(file))
        throw new Error(`${file} exists. Give another name, or --force.`);
      const { downloadFile, realPathOf } = await import('#libs/device');
      const real = path.join(await realPathOf(path.resolve(file, '..')), path.basename(file));
      await downloadFile(client, artifact, real, { signal: interruption().signal });
      return { json: { ...artifact, file }, text: `Saved ${sizeOf(artifact.bytes)} as ${file}.` };
    });

  artifacts
    .subcommand('delete <id>', 'erase an artifact for good')
    .requests(async (client, id: string) => {
      await client.request('delete', '/v1/artifacts/{id}', { id });
      return { json: { id }, text: `Erased ${id}.` };
    });
}
