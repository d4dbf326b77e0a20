import { isUtf8 } from 'node:buffer';
import { randomBytes } from 'node:crypto';
import type { Dirent } from 'node:fs';
import {
  access,
  chmod,
  constants,
  mkdir,
  open,
  readdir,
  rename,
  rm,
  stat,
  writeFile,
} from 'node:fs/promises';
import path from 'node:path';
import { getSystemErrorMap } from 'node:util';
import type { LocalTool } from '#libs/client';
import type { Json, JsonObject } from '#libs/json';
import { MAX_OUTPUT_BYTES, type Effect } from '#libs/protocol';
import type { SharedFolder } from './shared-folder';

const MAX_ENTRIES = 2000;
const PATH = { type: 'string', description: 'Relative to the shared folder, which is "."' };

export function fileTools(folder: SharedFolder): LocalTool[] {
  const tool = (
    name: string,
    effect: Effect,
    description: string,
    properties: JsonObject,
    use: (file: string, args: JsonObject, signal: AbortSignal) => Promise<Json>,
  ): LocalTool => ({
    offer: {
      name,
      effect,
      description,
      inputSchema: {
        type: 'object',
        properties,
        required: Object.keys(properties),
        additionalProperties: false,
      },
    },
    run: (args, { signal }) =>
      folder
        .resolve(args.path as string)
        .then((file) => use(file, args, signal))
        .catch(withoutRealPath),
  });

  return [
    tool('list_dir', 'read', 'List a folder within the shared folder.', { path: PATH }, listDir),
    tool(
      'read_file',
      'read',
      'Read a UTF-8 text file in the shared folder.',
      { path: PATH },
      readText,
    ),
    tool(
      'write_file',
      'write',
      'Create or replace a text file in the shared folder, and any folders above it.',
      { path: PATH, content: { type: 'string' } },
      (file, args, signal) => writeText(file, args.content as string, signal),
    ),
  ];
}

async function listDir(folder: string): Promise<Json> {
  const all = await readdir(folder, { withFileTypes: true });
  const entries = all
    .map((entry) => ({ name: entry.name, type: typeOf(entry) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .slice(0, MAX_ENTRIES);
  return all.length > entries.length
    ? { entries, omitted: all.length - entries.length }
    : { entries };
}

function typeOf(entry: Dirent): string {
  if (entry.isSymbolicLink()) return 'symlink';
  if (entry.isDirectory()) return 'folder';
  return entry.isFile() ? 'file' : 'other';
}

/** Opened so that it follows no symlink swapped in since the check, and waits for no pipe. */
async function readText(file: string): Promise<Json> {
  const handle = await open(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const info = await handle.stat();
    if (!info.isFile()) throw new Error('That is not a file.');
    if (info.size > MAX_OUTPUT_BYTES) {
      throw new Error(
        `The file has ${info.size} bytes, and is too large: the limit is ${MAX_OUTPUT_BYTES}.`,
      );
    }
    const bytes = await handle.readFile();
    if (!isUtf8(bytes)) throw new Error('The file is not UTF-8 text.');
    return { content: bytes.toString('utf8') };
  } finally {
    await handle.close();
  }
}

/** Renamed into place: nobody sees half a file, and a hard link to elsewhere is not written through. */
async function writeText(file: string, content: string, signal: AbortSignal): Promise<Json> {
  if (!content.isWellFormed())
    throw new Error('The content holds a lone surrogate, which UTF-8 cannot store.');
  const existing = await stat(file).catch(() => undefined);
  if (existing && !existing.isFile()) throw new Error('That is not a file.');
  if (existing) await access(file, constants.W_OK);
  await mkdir(path.dirname(file), { recursive: true });

  const draft = path.join(path.dirname(file), `.throughline-${randomBytes(6).toString('hex')}.tmp`);
  try {
    await writeFile(draft, content, { flag: 'wx', flush: true, mode: existing?.mode });
    if (existing) await chmod(draft, existing.mode & 0o777);
    signal.throwIfAborted();
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  return { bytes: Buffer.byteLength(content) };
}

/** A system error's own message would tell the agent where the folder lies. */
function withoutRealPath(error: unknown): never {
  const { errno } = error as NodeJS.ErrnoException;
  const [code, meaning] = getSystemErrorMap().get(errno ?? 0) ?? [];
  throw code ? new Error(`${code}: ${meaning ?? ''}`) : error;
}
