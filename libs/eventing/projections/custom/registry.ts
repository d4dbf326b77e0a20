// Nodes may have different files, or none. What they know of each other's is in these two tables.
import { tableExists } from '../../database/database';
import type { Sql } from '../../database/sql';
import { LIVE_NODES } from '../../leases';
import { BEGINNING } from '../../store/envelope';
import { readCheckpoints } from '../checkpoints';
import type { AnyRow } from '../projection';
import { Mistake } from '../pure';
import { cancelRebuild } from '../rebuilds';
import type { Table } from '../table';
import { tableOf } from './custom-model';
import { CustomTable, sourcesNameOf, tableNameOf } from './custom-table';
import type { LoadedFile } from './projection-file';

export interface RegisteredTable {
  readonly name: string;
  readonly file: string;
  readonly digest: string;
  readonly version: number;
  readonly generation: number;
  readonly definition: Pick<Table<AnyRow>, 'types' | 'indexes' | 'generated'>;
}

export interface AnnouncedFile {
  readonly file: string;
  readonly name: string | null;
  readonly digest: string | null;
  readonly error: string | null;
}

export function readTables(sql: Sql): Promise<RegisteredTable[]> {
  return sql.query('select * from throughline.projection_tables order by name');
}

/** Lists the files of the live nodes, apart from the given one. */
export function readFiles(sql: Sql, exceptNodeId = ''): Promise<AnnouncedFile[]> {
  return sql.query(
    `select distinct file, name, digest, error from throughline.projection_files
     where node_id in (${LIVE_NODES}) and node_id <> $1
     order by file, error`,
    [exceptNodeId],
  );
}

/** Tells whether one of these files holds the very code that made the table's rows. */
export function hasCode(
  { name, digest }: RegisteredTable,
  files: readonly AnnouncedFile[],
): boolean {
  return files.some((it) => it.name === name && it.digest === digest && it.error === null);
}

export async function announceFiles(
  sql: Sql,
  nodeId: string,
  files: readonly AnnouncedFile[],
): Promise<void> {
  await sql.query(
    `with forgotten as (
       delete from throughline.projection_files where node_id not in (${LIVE_NODES}) and node_id <> $1
     )
     insert into throughline.projection_files as known
     select $1, * from unnest($2::text[], $3::text[], $4::text[], $5::text[])
     on conflict (node_id, file) do update set error = excluded.error
     where known.error is distinct from excluded.error`,
    [
      nodeId,
      ...(['file', 'name', 'digest', 'error'] as const).map((k) => files.map((it) => it[k])),
    ],
  );
}

/** Nodes that start together take turns. Each then locks a checkpoint before its table, as the projector does. */
export async function lockTables(sql: Sql): Promise<void> {
  await sql.query(`select pg_advisory_xact_lock(hashtext('throughline.projection_tables'))`);
}

/** Makes the table fit this file, and returns its generation. Rows that other code made do not stay. */
export async function registerTable(
  sql: Sql,
  storeId: string,
  loaded: LoadedFile,
): Promise<number> {
  const { file, digest, projection } = loaded;
  const { name } = projection.table;
  const table = tableOf(loaded);
  const known = (await readTables(sql)).find((it) => it.name === name);
  if (!known) await assertUnused(sql, name);
  const exists =
    (await tableExists(sql, table.qualifiedName)) &&
    (await tableExists(sql, sourcesNameOf(table.qualifiedName)));
  const checkpoint = (await readCheckpoints(sql)).get(table.name);
  const isCurrent = exists && known?.digest === digest && checkpoint?.version === known.generation;
  const generation = (known?.generation ?? 0) + (isCurrent ? 0 : 1);
  const { types, indexes, generated } = table;
  const definition = JSON.stringify({ types, indexes, generated });
  await sql.query(
    `insert into throughline.projection_tables values ($1, $2, $3, $4, $5, $6)
     on conflict (name) do update
     set file = $2, digest = $3, version = $4, generation = $5, definition = $6`,
    [name, file, digest, projection.version, generation, definition],
  );
  if (isCurrent) return generation;

  await sql.query(
    `insert into throughline.checkpoints (projection, version, store_id, position)
     values ($1, $2, $3, $4)
     on conflict (projection) do update set version = $2, store_id = $3, position = $4, error = null`,
    [table.name, generation, storeId, BEGINNING],
  );
  await cancelRebuild(sql, table.name);
  // A table that keeps its shape also keeps the grants and the views that its user has added.
  if (exists && JSON.stringify(known?.definition) === definition) await emptyTable(sql, name);
  else await new CustomTable(table).recreate(sql);
  return generation;
}

export async function emptyTable(sql: Sql, name: string): Promise<void> {
  for (const table of tablesOf(name))
    if (await tableExists(sql, table)) await sql.query(`truncate ${table}`);
}

export async function unregisterTable(sql: Sql, name: string): Promise<void> {
  await sql.query('delete from throughline.checkpoints where projection = $1', [tableNameOf(name)]);
  await cancelRebuild(sql, tableNameOf(name));
  await sql.query(`drop table if exists ${tablesOf(name).join(', ')}`);
  await sql.query('delete from throughline.projection_tables where name = $1', [name]);
}

function tablesOf(name: string): string[] {
  const table = `throughline.${tableNameOf(name)}`;
  return [table, sourcesNameOf(table)];
}

/** A name is checked only when it is new, so a later release may take it without stopping anything. */
async function assertUnused(sql: Sql, name: string): Promise<void> {
  if ((await readCheckpoints(sql)).has(name))
    throw new Mistake(`The name ${name} is taken by another projection. Choose another.`);
  for (const table of tablesOf(name))
    if (await tableExists(sql, table))
      throw new Mistake(`The name ${name} is taken, because ${table} exists. Choose another.`);
}
