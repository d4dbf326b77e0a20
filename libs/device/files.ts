import { randomBytes } from 'node:crypto';
import {
  access,
  constants,
  lstat,
  open,
  rename,
  rm,
  stat,
  writeFile,
  type FileHandle,
} from 'node:fs/promises';
import path from 'node:path';
import type { Source } from '#libs/adapters/documents';
import { PathChanged, makeFolders, withFolder } from './open-folder';

interface OpenFile {
  readonly handle: FileHandle;
  readonly source: Source;
}

export interface Replacing {
  readonly signal: AbortSignal;
  /** This runs before a finished draft replaces an existing file. It throws to keep that file. */
  readonly check?: (draft: string, file: string) => Promise<void>;
}

/** Opens a file by its real path. It follows no symlink that was swapped in, and blocks on no pipe. */
export function withFile<T>(real: string, use: (file: OpenFile) => Promise<T>): Promise<T> {
  return withFolder(path.dirname(real), async (folder) => {
    const file = path.join(folder.path, path.basename(real));
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
    const handle = await open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const info = await handle.stat();
      if (!info.isFile()) throw new Error('That is not a file.');
      await folder.assertInPlace();
      const named = await lstat(file);
      if (named.ino !== info.ino) throw new PathChanged();
      return await use({ handle, source: sourceOf(handle, info.size) });
    } finally {
      await handle.close();
    }
  });
}

/**
 * Writes a draft and renames it into place. Nobody sees half a file, and nothing is written through
 * a hard link to another place.
 */
export async function replaceFile(
  real: string,
  content: string | AsyncIterable<Uint8Array>,
  { signal, check }: Replacing,
): Promise<void> {
  const parent = path.dirname(real);
  await makeFolders(parent);
  await withFolder(parent, async (folder) => {
    const draftName = `.throughline-${randomBytes(6).toString('hex')}.tmp`;
    const draft = path.join(folder.path, draftName);
    const file = path.join(folder.path, path.basename(real));
    const existing = await stat(file).catch(() => undefined);
    if (existing && !existing.isFile()) throw new Error('That is not a file.');
    if (existing) await access(file, constants.W_OK);
    const handle = await open(draft, 'wx', existing?.mode);
    try {
      await fill(handle, content, existing?.mode);
      if (existing) await check?.(path.join(parent, draftName), real);
      signal.throwIfAborted();
      await folder.assertInPlace();
      await rename(draft, file);
    } finally {
      await rm(draft, { force: true });
    }
  });
}

/** Writes through the handle, because the draft's name could also be swapped for a symlink. */
async function fill(
  handle: FileHandle,
  content: string | AsyncIterable<Uint8Array>,
  mode: number | undefined,
): Promise<void> {
  try {
    await writeFile(handle, content);
    if (mode !== undefined) await handle.chmod(mode & 0o777);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

function sourceOf(handle: FileHandle, bytes: number): Source {
  return {
    bytes,
    async read(start, end) {
      const buffer = Buffer.alloc(end - start);
      const { bytesRead } = await handle.read({ buffer, position: start });
      return buffer.subarray(0, bytesRead);
    },
  };
}
