import { stat } from 'node:fs/promises';
import { CLOCK_MARGIN_MS, type JournalStorage } from '#libs/client';
import { digestOf } from '#libs/platform/json';
import { DataFolder } from '#libs/settings/environment';

/** The note holds the empty file's inode and creation time, which a copy of the file does not keep. */
const ORIGIN = 'origin';
const ORIGIN_NOTE = 'origin-identity';

/** Stores each call in a file of its own, which is written atomically and flushed to disk. */
export class JournalFolder implements JournalStorage {
  private readonly folder: DataFolder;

  constructor(path: string) {
    this.folder = new DataFolder(path);
  }

  create(key: string, text: string): Promise<boolean> {
    return this.folder.create(fileOf(key), text);
  }

  read(key: string): Promise<string | undefined> {
    return this.folder.read(fileOf(key));
  }

  write(key: string, text: string): Promise<void> {
    return this.folder.write(fileOf(key), text);
  }

  remove(key: string): Promise<void> {
    return this.folder.remove(fileOf(key));
  }

  async markOriginal(): Promise<void> {
    if ((await this.folder.read(ORIGIN_NOTE)) === undefined)
      await this.folder.create(ORIGIN_NOTE, (await this.origin()).identity);
  }

  /**
   * A device on the server's machine shares its data folder. Restoring that takes back the core's
   * record of a call and this one together, and the call would run again.
   */
  async copiedAt(): Promise<string | undefined> {
    const { identity, changedAt } = await this.origin();
    const noted = (await this.folder.read(ORIGIN_NOTE)) ?? identity;
    return noted === identity ? undefined : changedAt;
  }

  /** Yields every entry, and removes the temporary files that a crash has left. */
  async *all(): AsyncIterable<string> {
    for (const file of await this.folder.list()) {
      if (file.endsWith('.tmp')) {
        const draft = await stat(this.folder.pathOf(file)).catch(() => undefined);
        if (draft && Date.now() > draft.mtimeMs + CLOCK_MARGIN_MS) await this.folder.remove(file);
      } else {
        yield (await this.folder.read(file)) ?? '';
      }
    }
  }

  private async origin(): Promise<{ identity: string; changedAt: string }> {
    const file = this.folder.pathOf(ORIGIN);
    const { ino, birthtimeMs, ctime } = await stat(file).catch(() =>
      this.folder.create(ORIGIN, '').then(() => stat(file)),
    );
    // Linux can give a copy the same inode, and macOS and Windows can keep its time of creation.
    return { identity: `${ino} ${birthtimeMs}`, changedAt: ctime.toISOString() };
  }
}

export function journalPath(folder: DataFolder, token: string): string {
  return folder.pathOf(`journal/${digestOf(token).slice(0, 16)}`);
}

/** The file is named by a digest, so that a call id cannot smuggle in a path. */
function fileOf(key: string): string {
  return `${digestOf(key)}.json`;
}
