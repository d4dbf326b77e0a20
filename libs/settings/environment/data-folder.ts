import { randomBytes } from 'node:crypto';
import { link, mkdir, open, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import envPaths from 'env-paths';
import { codeOf } from '#libs/platform/logging';
import { BadSetting } from './bad-setting';
import type { Environment } from './environment';

export const OWNER_TOKEN_FILE = 'owner.token';
export const DEPLOYMENT_KEY_FILE = 'deployment.key';
/** This file holds the address on which the folder's server last listened. */
export const SERVER_URL_FILE = 'server.url';

/** Holds what is private to this machine. Its files are written atomically, with mode 0600. */
export class DataFolder {
  static readonly usualPath = envPaths('throughline', { suffix: '' }).data;

  static of(environment: Environment): DataFolder {
    return new DataFolder(path.resolve(environment.text('THROUGHLINE_DATA_DIR') ?? this.usualPath));
  }

  constructor(readonly path: string) {}

  pathOf(name: string): string {
    return path.join(this.path, name);
  }

  /** Returns no names if the subfolder is missing. */
  list(subfolder = ''): Promise<string[]> {
    return readdir(this.pathOf(subfolder)).catch(() => []);
  }

  /** Trims the white space that editors add. Returns undefined if the file is missing. */
  async read(name: string): Promise<string | undefined> {
    try {
      return (await readFile(this.pathOf(name), 'utf8')).trim();
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw error;
    }
  }

  async write(name: string, content: string): Promise<void> {
    await this.place(name, content, rename);
  }

  /** Writes the file and keeps its old content beside it, which may be the only copy of a secret. */
  async replace(name: string, content: string): Promise<void> {
    const previous = await this.read(name);
    if (previous) await this.write(`${name}.before-${Date.now()}`, previous);
    await this.write(name, content);
  }

  /** Returns false if the file exists. Of several processes that race, exactly one creates it. */
  async create(name: string, content: string): Promise<boolean> {
    try {
      await this.place(name, content, link);
      return true;
    } catch (error) {
      if (codeOf(error) === 'EEXIST' && (await this.read(name)) !== undefined) return false;
      throw error;
    }
  }

  async remove(name: string): Promise<void> {
    await rm(this.pathOf(name), { force: true });
  }

  /**
   * Reads the file's secret, or creates a random one if there is none. Once anything depends on the
   * secret, the caller must refuse a missing file, since a new secret would open nothing.
   */
  async secret(name: string): Promise<string> {
    const existing = await this.read(name);
    if (existing === '')
      throw new BadSetting(
        `${this.pathOf(name)} is empty. Restore it from a backup, or remove it if it has never been used.`,
      );
    if (existing !== undefined) return existing;
    await this.create(name, randomBytes(32).toString('hex'));
    return this.secret(name);
  }

  private async place(name: string, content: string, move: typeof rename): Promise<void> {
    const target = this.pathOf(name);
    const draft = `${target}.${randomBytes(6).toString('hex')}.tmp`;
    await mkdir(path.dirname(target), { recursive: true, mode: 0o700 });
    try {
      await writeFile(draft, content, { flag: 'wx', mode: 0o600, flush: true });
      await move(draft, target);
    } finally {
      await rm(draft, { force: true });
    }
    await flushFolder(path.dirname(target));
  }
}

/** A new name survives a power cut only once its folder is flushed, which Windows does not offer. */
export async function flushFolder(location: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(location);
  await folder.sync().finally(() => folder.close());
}
