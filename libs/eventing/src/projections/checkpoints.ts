import { UnsuitableDatabase, type Database, type Sql } from '#libs/database';
import { BEGINNING, type Position } from '#libs/event-store';
import type { ReadModel } from './read-model';

export const CHECKPOINTS_MOVED = 'throughline_checkpoints';

export interface Checkpoint {
  readonly projection: string;
  readonly version: number;
  readonly storeId: string;
  readonly position: Position;
  /** Why the projection has stopped, if it has. */
  readonly error: string | null;
}

export async function readCheckpoints(sql: Sql): Promise<Map<string, Checkpoint>> {
  const rows = await sql.query<Checkpoint>(
    `select projection, version, store_id as "storeId", position, error from throughline.checkpoints`,
  );
  return new Map(rows.map((row) => [row.projection, row]));
}

/** Gives each read model a table and a checkpoint. One that is missing or outdated starts over. */
export async function prepareReadModels(
  database: Database,
  storeId: string,
  models: readonly ReadModel[],
): Promise<void> {
  await database.transaction(async (sql) => {
    await sql.query('lock table throughline.checkpoints in exclusive mode');
    const checkpoints = await readCheckpoints(sql);
    for (const model of models) {
      const checkpoint = checkpoints.get(model.name);
      if (checkpoint) assertUsable(checkpoint, model, storeId);
      if (checkpoint?.version === model.version && (await model.exists(sql))) continue;
      await model.recreate(sql);
      await sql.query(
        `insert into throughline.checkpoints (projection, version, store_id, position)
         values ($1, $2, $3, $4)
         on conflict (projection) do update set version = $2, position = $4, error = null`,
        [model.name, model.version, storeId, BEGINNING],
      );
    }
  });
}

function assertUsable(checkpoint: Checkpoint, model: ReadModel, storeId: string): void {
  if (checkpoint.storeId !== storeId) {
    throw new UnsuitableDatabase(
      `The read models in this database were built from another log (${checkpoint.storeId}, ` +
        `not ${storeId}). To rebuild them from this one, run: delete from throughline.checkpoints`,
    );
  }
  if (checkpoint.version > model.version) {
    throw new UnsuitableDatabase(
      `The database schema is newer than this code (${model.name} is at version ` +
        `${checkpoint.version}). Upgrade Throughline.`,
    );
  }
}

/** Compare-and-set: false if somebody else has moved or reset any of them meanwhile. */
export async function moveCheckpoints(
  sql: Sql,
  from: readonly Pick<Checkpoint, 'projection' | 'version' | 'position'>[],
  to: Position,
): Promise<boolean> {
  const moved = await sql.query(
    `update throughline.checkpoints checkpoint
     set position = $4, error = null
     from unnest($1::text[], $2::integer[], $3::text[]) as known (projection, version, position)
     where checkpoint.projection = known.projection
       and checkpoint.version = known.version
       and checkpoint.position = known.position
     returning pg_notify('${CHECKPOINTS_MOVED}', '')`,
    [
      from.map(({ projection }) => projection),
      from.map(({ version }) => version),
      from.map(({ position }) => position),
      to,
    ],
  );
  return moved.length === from.length;
}

export async function recordFailure(sql: Sql, projection: string, error: string): Promise<void> {
  await sql.query('update throughline.checkpoints set error = $2 where projection = $1', [
    projection,
    error,
  ]);
}

export async function clearFailures(sql: Sql): Promise<void> {
  await sql.query('update throughline.checkpoints set error = null where error is not null');
}
