import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import path from 'node:path';
import { accountFor, type Account } from './account';
import { binariesFor } from './binaries';

export const LOG_FILE = 'server.log';

export class Programs {
  static async on(folder: string): Promise<Programs> {
    const account = await accountFor(folder);
    return new Programs(folder, await binariesFor(account), account);
  }

  private constructor(
    private readonly folder: string,
    private readonly binaries: string,
    readonly account: Account | undefined,
  ) {}

  /**
   * Returns the path by which a program reaches an entry of the folder. The account may not be
   * allowed to traverse the real path, as under `/root`, so the program uses an inherited
   * descriptor instead.
   */
  pathOf(entry: string): string {
    return path.join(this.account ? '/proc/self/fd/3' : this.folder, entry);
  }

  /** Returns false if the program failed. Its output is in the log file. */
  async run(program: 'initdb' | 'pg_ctl', args: readonly string[]): Promise<boolean> {
    const log = await open(path.join(this.folder, LOG_FILE), 'a', 0o600);
    const folder = this.account && (await open(this.folder));
    try {
      const child = spawn(path.join(this.binaries, program), args, {
        ...this.account,
        cwd: path.parse(this.folder).root,
        // The program gets none of the user's PG* variables, secrets or locale.
        env: { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot, LC_ALL: 'C' },
        stdio: ['ignore', log.fd, log.fd, folder?.fd ?? 'ignore'],
      });
      const [status] = (await once(child, 'exit')) as [number | null];
      return status === 0;
    } finally {
      await log.close();
      await folder?.close();
    }
  }
}
