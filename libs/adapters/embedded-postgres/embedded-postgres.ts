import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, mkdir, readFile, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import path from 'node:path';
import pg from 'pg';
import { Background, pause, untilBeat } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import { BadSetting, type DataFolder } from '#libs/settings';
import { lockFolder } from './folder-lock';
import { forgetDeadPostmaster, isRunning, lastPostmaster } from './postmaster';
import { LOG_FILE, Programs } from './programs';

const USER = 'throughline';
const PASSWORD_FILE = 'postgres.password';
const START_ATTEMPTS = 20;
const SUPERVISE_MS = 2000;

/** A real PostgreSQL in the data folder, on a loopback port of its own choosing, with a password. */
export class EmbeddedPostgres {
  private port = 0;
  private supervising: Background | undefined;

  static async start(dataFolder: DataFolder, log: Log): Promise<EmbeddedPostgres> {
    const folder = dataFolder.pathOf('postgres');
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const unlock = await lockFolder(dataFolder.path);
    try {
      const password = await passwordIn(dataFolder);
      const postgres = new EmbeddedPostgres(folder, password, await Programs.on(folder), unlock);
      if (!existsSync(postgres.data)) await postgres.initialize();
      await postgres.launch(freePort);
      postgres.supervise(log);
      return postgres;
    } catch (error) {
      await unlock();
      throw error;
    }
  }

  static existsIn(dataFolder: DataFolder): boolean {
    return existsSync(dataIn(dataFolder));
  }

  static async urlIfRunning(dataFolder: DataFolder): Promise<string | undefined> {
    const data = dataIn(dataFolder);
    const postmaster = (await isRunning(data)) && (await lastPostmaster(data));
    return postmaster ? urlOf(await passwordIn(dataFolder), postmaster.port) : undefined;
  }

  private constructor(
    private readonly folder: string,
    private readonly password: string,
    private readonly programs: Programs,
    private readonly unlock: () => Promise<void>,
  ) {}

  get url(): string {
    return urlOf(this.password, this.port);
  }

  async stop(): Promise<void> {
    await this.supervising?.stop();
    await this.control('stop', '-m', 'fast');
    await this.unlock();
  }

  private get data(): string {
    return path.join(this.folder, 'data');
  }

  /** Builds the database in a temporary folder, so that an interrupted first start leaves no partial one. */
  private async initialize(): Promise<void> {
    for (const entry of await readdir(this.folder)) {
      if (entry.startsWith('new-'))
        await rm(path.join(this.folder, entry), { recursive: true, maxRetries: 5 });
    }
    const draft = `new-${Date.now()}`;
    const passwordFile = path.join(this.folder, `${draft}.password`);
    await writeFile(passwordFile, this.password, { mode: 0o600 });
    const { account } = this.programs;
    if (account) await chown(passwordFile, account.uid, account.gid);

    const succeeded = await this.programs.run('initdb', [
      `--pgdata=${this.programs.pathOf(draft)}`,
      `--pwfile=${this.programs.pathOf(`${draft}.password`)}`,
      ...[`--username=${USER}`, '--auth=scram-sha-256', '--encoding=UTF8', '--locale=C'],
      ...['--set', 'listen_addresses=127.0.0.1', '--set', 'unix_socket_directories='],
    ]);
    await rm(passwordFile);
    if (!succeeded) throw await this.failure();
    await rename(path.join(this.folder, draft), this.data);
  }

  /** A server that a killed process has left running is reused. One that is still shutting down is waited for. */
  private async launch(choosePort: () => Promise<number> | number): Promise<void> {
    for (let attempt = 0; attempt < START_ATTEMPTS; attempt += 1) {
      await forgetDeadPostmaster(this.data);
      this.port = (await lastPostmaster(this.data))?.port ?? 0;
      if (this.port > 0 && (await this.answers())) return;

      this.port = await choosePort();
      if (await this.control('start', '-o', `-p ${this.port}`, '--timeout=600')) return;
      await pause(250);
    }
    throw await this.failure();
  }

  /** A server that has died is started again, on the port that its clients know. */
  private supervise(log: Log): void {
    const { port } = this;
    this.supervising = new Background(log.failure('could not restart the embedded PostgreSQL'));
    this.supervising.repeat(async (signal) => {
      await pause(untilBeat(SUPERVISE_MS), signal);
      if (signal.aborted || (await isRunning(this.data))) return;
      log.warn('the embedded PostgreSQL has stopped, and is started again');
      await this.launch(() => port);
    });
  }

  private control(action: 'start' | 'stop', ...options: string[]): Promise<boolean> {
    return this.programs.run('pg_ctl', [action, '-D', this.programs.pathOf('data'), ...options]);
  }

  private async answers(): Promise<boolean> {
    const client = new pg.Client({ connectionString: this.url, connectionTimeoutMillis: 2000 });
    client.on('error', () => undefined);
    try {
      await client.connect();
      return true;
    } catch {
      return false;
    } finally {
      await client.end();
    }
  }

  private async failure(): Promise<BadSetting> {
    const log = path.join(this.folder, LOG_FILE);
    const lines = (await readFile(log, 'utf8')).trim().split('\n');
    const cause = lines.findLast((line) => /FATAL|PANIC|error/.test(line)) ?? lines.at(-1);
    return new BadSetting(`The embedded PostgreSQL did not start: ${cause ?? ''} (see ${log})`);
  }
}

function dataIn(dataFolder: DataFolder): string {
  return path.join(dataFolder.pathOf('postgres'), 'data');
}

function urlOf(password: string, port: number): string {
  return `postgres://${USER}:${password}@127.0.0.1:${port}/postgres?sslmode=disable`;
}

/** A new password would not open a database that exists. */
async function passwordIn(dataFolder: DataFolder): Promise<string> {
  if (!EmbeddedPostgres.existsIn(dataFolder) || existsSync(dataFolder.pathOf(PASSWORD_FILE)))
    return dataFolder.secret(PASSWORD_FILE);
  throw new BadSetting(
    `The embedded PostgreSQL's password is missing. Restore ${dataFolder.pathOf(PASSWORD_FILE)} from a backup.`,
  );
}

async function freePort(): Promise<number> {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
