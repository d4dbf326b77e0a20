import { truncate } from 'node:fs/promises';
import path from 'node:path';
import type pg from 'pg';
import { pause } from '#libs/platform/concurrency';
import type { DataFolder } from '#libs/settings';
import { LOG_FILE } from './programs';

const ATTEMPTS = 600;
const RETRY_MS = 100;

const TABLES = `select oid from pg_class where relnamespace = 'throughline'::regnamespace and relkind = 'r'`;

/**
 * Rewrites or removes every file of the embedded server that can hold a deleted row. The client
 * must be a superuser's, with no time limit. Each table is locked while it is rewritten.
 */
export async function purgeFiles(client: pg.Client, folder: DataFolder): Promise<void> {
  // Waiting inside PostgreSQL would hold a snapshot, for which the other purge would wait in turn.
  await repeatUntil('another purge is under way', async () => {
    const lock = `select where pg_try_advisory_lock(hashtext('throughline.purge'))`;
    return (await client.query(lock)).rowCount === 1;
  });
  // A segment that is recycled keeps its bytes under a new name.
  await client.query('alter system set wal_recycle = off');
  await client.query('select pg_reload_conf()');

  await awaitOlderTransactions(client);
  // This covers indexes and TOAST tables. It names no table, because a read model may be dropped meanwhile.
  await client.query('vacuum full');
  await rewriteStatistics(client);
  await removeNotifications(client);
  await removeWriteAheadLog(client);
  // PostgreSQL quotes rows in some of its errors.
  await truncate(folder.pathOf(path.join('postgres', LOG_FILE)));
}

/** Statistics hold samples of each column. ANALYZE alone would keep those of a table that is now empty. */
async function rewriteStatistics(client: pg.Client): Promise<void> {
  await client.query(`delete from pg_statistic where starelid in (${TABLES})`);
  await client.query('analyze');
  await awaitOlderTransactions(client);
  await client.query('vacuum full pg_statistic');
}

/** A rewrite keeps the deleted rows that an older transaction can still see. */
async function awaitOlderTransactions(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ now: string }>('select pg_current_xact_id()::xid as now');
  await repeatUntil('an older transaction has not ended', async () => {
    const older = await client.query(
      `select from pg_stat_activity
       where pid <> pg_backend_pid() and greatest(age(backend_xmin), age(backend_xid)) > age($1::xid)`,
      [rows[0]?.now],
    );
    return older.rowCount === 0;
  });
}

/** Drafts of replies are sent as notifications. A file of that queue is removed once it is full and has been read. */
function removeNotifications(client: pg.Client): Promise<void> {
  return replaceFiles(client, `select pg_ls_dir('pg_notify') as name`, [
    `select pg_notify('throughline_filler', rpad(n::text, 7000)) from generate_series(1, 64) as n`,
    'select pg_notification_queue_usage()',
  ]);
}

/** Segments that were recycled earlier lie ahead of the current one, and are removed only after they are used. */
function removeWriteAheadLog(client: pg.Client): Promise<void> {
  return replaceFiles(client, 'select name from pg_ls_waldir()', [
    'select pg_switch_wal()',
    'checkpoint',
  ]);
}

/** Repeats the statements until none of the files that the listing now names is left. */
async function replaceFiles(
  client: pg.Client,
  listing: string,
  statements: readonly string[],
): Promise<void> {
  const list = async (): Promise<string[]> =>
    (await client.query<{ name: string }>(listing)).rows.map(({ name }) => name);
  const old = new Set(await list());
  await repeatUntil('PostgreSQL still needs its old files', async () => {
    for (const statement of statements) await client.query(statement);
    return !(await list()).some((name) => old.has(name));
  });
}

async function repeatUntil(obstacle: string, isDone: () => Promise<boolean>): Promise<void> {
  for (let attempt = 1; !(await isDone()); attempt += 1) {
    if (attempt === ATTEMPTS)
      throw new Error(`The purge is incomplete, because ${obstacle}. Try again later.`);
    await pause(RETRY_MS);
  }
}
