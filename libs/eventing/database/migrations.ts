import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { tableExists, type Database, type Sql } from './database';

const OLDEST_POSTGRES = 15;

/** The database is reachable, but this code must not work on it. */
export class UnsuitableDatabase extends Error {}

/** Applies the migrations that the database lacks. Nodes that start together take turns. */
export async function migrate(database: Database): Promise<void> {
  if ((await pendingMigrations(database)).length === 0) return;

  const { runner } = await import('node-pg-migrate');
  const client = await database.connector.dedicated({ hasNoTimeout: true });
  await runner({
    dbClient: client,
    dir: migrationsFolder(),
    direction: 'up',
    migrationsSchema: 'throughline',
    migrationsTable: 'migrations',
    createMigrationsSchema: true,
    singleTransaction: true,
    advisoryLockMode: 'wait',
    log: () => undefined,
  }).finally(() => client.end());
}

/** Changes nothing, and refuses a database that this code cannot work on or bring up to date. */
export async function pendingMigrations(sql: Sql): Promise<string[]> {
  await assertSuitableServer(sql);
  const known = (await readdir(migrationsFolder()))
    .filter((file) => file.endsWith('.sql'))
    .map((file) => path.basename(file, '.sql'));
  const applied = await appliedMigrations(sql);

  const unknown = applied.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UnsuitableDatabase(
      `The database schema is newer than this code (it has migration ${unknown}). Upgrade Throughline.`,
    );
  }
  const pending = known.filter((name) => !applied.includes(name));
  if (pending.length > 0) await assertMayCreate(sql);
  return pending;
}

function migrationsFolder(): string {
  return path.join(path.dirname(require.resolve('#package')), 'migrations');
}

async function assertMayCreate(sql: Sql): Promise<void> {
  const [missing] = await sql.query<{ grant: string }>(
    `select format('GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user) as grant
     where not has_database_privilege(current_database(), 'create')`,
  );
  if (missing) {
    throw new UnsuitableDatabase(
      `The user may not create the schema throughline. As the database's owner, run: ${missing.grant}`,
    );
  }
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
  if (!(await tableExists(sql, 'throughline.migrations'))) return [];
  const rows = await sql.query<{ name: string }>('select name from throughline.migrations');
  return rows.map(({ name }) => name);
}
