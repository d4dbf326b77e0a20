import { readdir } from 'node:fs/promises';
import path from 'node:path';
import type { Sql } from './database';

const OLDEST_POSTGRES = 15;

/** The database is reachable, but this code must not work on it. */
export class UnsuitableDatabase extends Error {}

/** Applies the migrations that the database lacks. Nodes that start together take turns. */
export async function migrate(sql: Sql, url: string): Promise<void> {
  await assertSuitableServer(sql);
  const directory = path.join(path.dirname(require.resolve('#package')), 'migrations');
  const known = (await readdir(directory))
    .filter((file) => file.endsWith('.sql'))
    .map((file) => path.basename(file, '.sql'));
  const applied = await appliedMigrations(sql);

  const unknown = applied.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UnsuitableDatabase(
      `The database schema is newer than this code (it has migration ${unknown}). Upgrade Throughline.`,
    );
  }
  if (applied.length === known.length) return;

  const { runner } = await import('node-pg-migrate');
  await runner({
    databaseUrl: url,
    dir: directory,
    direction: 'up',
    migrationsSchema: 'throughline',
    migrationsTable: 'migrations',
    createMigrationsSchema: true,
    singleTransaction: true,
    advisoryLockMode: 'wait',
    log: () => undefined,
  });
}

async function assertSuitableServer(sql: Sql): Promise<void> {
  const [server] = await sql.query<{ major: number; encoding: string }>(
    `select current_setting('server_version_num')::int / 10000 as major,
            current_setting('server_encoding') as encoding`,
  );
  if (server && server.major < OLDEST_POSTGRES) {
    throw new UnsuitableDatabase(
      `PostgreSQL ${server.major} is too old: Throughline needs ${OLDEST_POSTGRES} or later.`,
    );
  }
  if (server && server.encoding !== 'UTF8') {
    throw new UnsuitableDatabase(
      `The database's encoding is ${server.encoding}. Create it with ENCODING 'UTF8'.`,
    );
  }
}

async function appliedMigrations(sql: Sql): Promise<string[]> {
  const tables = await sql.query(`select where to_regclass('throughline.migrations') is not null`);
  if (tables.length === 0) return [];
  const rows = await sql.query<{ name: string }>('select name from throughline.migrations');
  return rows.map(({ name }) => name);
}
