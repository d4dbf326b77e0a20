import { equal } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { EmbeddedPostgres } from '#libs/adapters/embedded-postgres';
import { Database, PostgresStore, migrate, openEventStoreDb } from '#libs/eventing';
import { Log } from '#libs/platform/logging';
import { DataFolder } from '#libs/settings';

export const PROBE = fileURLToPath(new URL('probe.cjs', import.meta.url));
export const BIN = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));

/** All load comes from one principal. The limits are still counted, and never reached. */
const LIMITS = { requestsPerMinute: 1e9, streamsPerPrincipal: 1e6, linksPerPrincipal: 1e6 };

export async function query(connectionString, text, values) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** One PostgreSQL, and all that a row starts on it, which is undone when the row ends. */
export class Rig {
  log = new Log('error');
  endings = [];

  static async open({ quick }) {
    const rig = Object.assign(new Rig(), { quick });
    for (const signal of ['SIGINT', 'SIGTERM'])
      process.once(signal, () => rig.close().finally(() => process.exit(1)));
    rig.folder = mkdtempSync(path.join(tmpdir(), 'throughline-bench-'));
    // As root, PostgreSQL runs as another user.
    chmodSync(rig.folder, 0o755);
    rig.atEnd(() => rmSync(rig.folder, { recursive: true, force: true }));
    rig.url = process.env.DATABASE_URL;
    if (!rig.url) {
      const postgres = await EmbeddedPostgres.start(new DataFolder(rig.folder), rig.log);
      rig.atEnd(() => postgres.stop());
      rig.url = postgres.url;
    }
    return rig;
  }

  async describe() {
    const setting = async (name) => (await query(this.url, `show ${name}`))[0][name];
    for (const name of ['fsync', 'synchronous_commit'])
      equal(await setting(name), 'on', `${name} must be on.`);
    const machine = `${availableParallelism()} cores of ${cpus()[0].model}`;
    return `${machine}, Node ${process.versions.node}, PostgreSQL ${await setting('server_version')}`;
  }

  atEnd(ending) {
    this.endings.push(ending);
  }

  async scope(work) {
    const kept = this.endings.length;
    try {
      return await work();
    } finally {
      await this.close(kept);
    }
  }

  async close(kept = 0) {
    while (this.endings.length > kept) await this.endings.pop()();
  }

  /** The URL of a new database. */
  async database() {
    const name = `bench_${randomBytes(6).toString('hex')}`;
    await query(this.url, `create database ${name}`);
    // A peer's connections may still be closing, and it would crash if they were ended by force.
    const drop = (how = '') => query(this.url, `drop database ${name} ${how}`);
    this.atEnd(() => drop().catch(() => drop('with (force)')));
    return Object.assign(new URL(this.url), { pathname: name }).href;
  }

  /** A new log, opened in this process, with the settings by which a node would open it. */
  async storage({ onEventStoreDb = false } = {}) {
    const url = await this.database();
    const database = new Database(url, this.log);
    this.atEnd(() => database.close());
    await migrate(database);
    const folder = mkdtempSync(path.join(this.folder, 'node-'));
    const { EVENTSTORE_URL } = process.env;
    const prefix = `${path.basename(folder)}.`;
    const store = await (onEventStoreDb
      ? openEventStoreDb(EVENTSTORE_URL, prefix)
      : PostgresStore.open(database));
    this.atEnd(() => store.close());
    const env = {
      DATABASE_URL: url,
      THROUGHLINE_DATA_DIR: folder,
      ...(onEventStoreDb && { EVENTSTORE_URL, THROUGHLINE_STREAM_PREFIX: prefix }),
    };
    return { url, database, store, env };
  }

  /** Starts `throughline serve`. Node's own flags for it, such as `--cpu-prof`, go in `BENCH_NODE_FLAGS`. */
  async serve({ env }, { flags: own = [], role = 'all' } = {}) {
    const config = path.join(env.THROUGHLINE_DATA_DIR, 'config.json');
    writeFileSync(config, JSON.stringify({ limits: LIMITS }));
    const flags = process.env.BENCH_NODE_FLAGS?.split(' ') ?? [];
    const node = await this.start([...flags, ...own, BIN, 'serve', '--no-link', '--role', role], {
      ...env,
      THROUGHLINE_CONFIG: config,
      THROUGHLINE_PORT: '0',
      THROUGHLINE_LOG_LEVEL: 'warn',
    });
    const token = readFileSync(path.join(env.THROUGHLINE_DATA_DIR, 'owner.token'), 'utf8');
    return { ...node, token };
  }

  /** Runs a script until it prints its address. */
  async start(args, env = {}) {
    const child = spawn(process.execPath, args, {
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const ended = once(child, 'close');
    const stop = () => (child.kill(), ended);
    this.atEnd(stop);
    const [output] = await Promise.race([once(child.stdout, 'data'), ended]);
    const url = /http:\/\/[\d.:]+/.exec(output)?.[0];
    if (!url) throw new Error(`${args.join(' ')} did not start.`);
    return { url, child, stop };
  }
}
