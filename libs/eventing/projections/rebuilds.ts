import type { Sql } from '../database/database';
import type { Position } from '../store/envelope';
import { sourcesNameOf } from './custom/custom-table';
import type { ReadModel } from './read-model';

export const REBUILD_REQUESTED = 'throughline_rebuilds';

export interface Rebuild {
  readonly projection: string;
  readonly version: number;
  readonly firstPosition: Position;
  readonly position: Position;
  readonly events: number;
  readonly error: string | null;
}

export async function readRebuilds(sql: Sql): Promise<Map<string, Rebuild>> {
  const rows = await sql.query<Rebuild>(
    `select projection, version, first_position as "firstPosition", position, events, error
     from throughline.rebuilds`,
  );
  return new Map(rows.map((row) => [row.projection, row]));
}

/** A rebuild under way goes on. One that failed, or is for an older version, starts over. */
export async function requestRebuild(
  sql: Sql,
  { name, version }: Pick<ReadModel, 'name' | 'version'>,
): Promise<void> {
  await sql.query(
    `insert into throughline.rebuilds as rebuild (projection, version)
     values ($1, $2)
     on conflict (projection) do update
     set version = $2, position = '', events = 0, error = null
     where rebuild.version < $2 or rebuild.error is not null
     returning pg_notify('${REBUILD_REQUESTED}', '')`,
    [name, version],
  );
}

/** The rebuilder finds its row gone when it next moves it, and so stops. */
export async function cancelRebuild(sql: Sql, projection: string): Promise<void> {
  await sql.query('delete from throughline.rebuilds where projection = $1', [projection]);
  await dropAside(sql, projection);
}

export function asideNameOf(projection: string): string {
  return `${projection}__next`;
}

export async function dropAside(sql: Sql, projection: string): Promise<void> {
  const table = `throughline.${asideNameOf(projection)}`;
  await sql.query(`drop table if exists ${table}, ${sourcesNameOf(table)}`);
}
