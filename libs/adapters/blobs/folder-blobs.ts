import { mkdir, open, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { codeOf } from '#libs/platform/logging';
import { flushFolder } from '#libs/settings';
import { BlobsUnavailable, type Blobs, type ByteRange } from './blobs';

export class FolderBlobs implements Blobs {
  constructor(private readonly folder: string) {}

  async put(id: string, source: AsyncIterable<Uint8Array>): Promise<void> {
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFile(this.pathOf(id), source, { flag: 'wx', mode: 0o600, flush: true });
      await flushFolder(this.folder);
    } catch (error) {
      rethrowAsDiskFailure(error);
    }
  }

  async read(id: string, range?: ByteRange): Promise<Readable | undefined> {
    try {
      return (await open(this.pathOf(id))).createReadStream(range);
    } catch (error) {
      return codeOf(error) === 'ENOENT' ? undefined : rethrowAsDiskFailure(error);
    }
  }

  async remove(id: string): Promise<void> {
    await rm(this.pathOf(id), { force: true }).catch(rethrowAsDiskFailure);
  }

  close(): void {
    // It holds nothing open.
  }

  private pathOf(id: string): string {
    return path.join(this.folder, id);
  }
}

/** Reports a system error without its path. An error from the source of the bytes is passed on unchanged. */
export function rethrowAsDiskFailure(cause: unknown): never {
  if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
  throw new BlobsUnavailable(`The server's disk failed with ${codeOf(cause) ?? ''}.`, { cause });
}
