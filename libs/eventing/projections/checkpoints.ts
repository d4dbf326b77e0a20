import { tableExists, type Database, type Sql } from '../database/database';
import { UnsuitableDatabase } from '../database/migrations';
import { BEGINNING, type Position } from '../store/envelope';
import type { EventStore } from '../store/event-store';
import type { ReadModel } from './read-model';
import { readRebuilds, requestRebuild } from './rebuilds';

export const CHECKPOINTS_MOVED = 'throughline_checkpoints';
export const READER_WAITS = 'throughline_readers';

export interface Checkpoint {
  readonly projection: string;
  readonly version: number;
  readonly storeId: string;
  readonly position: Position;
  /** If the projection has stopped, this says why. */
  readonly error: string | null;
  readonly rebuiltAt: Date | null;
}

export async function readCheckpoints(sql: Sql): Promise<Map<string, Checkpoint>> {
  const rows = await sql.query<Checkpoint>(
    `select projection, version, store_id as "storeId", position, error, rebuilt_at as "rebuiltAt"
     from throughline.checkpoints`,
  );
  return new Map(rows.map((row) => [row.projection, row]));
}

/** A checkpoint with this version marks a table that holds nothing of use. */
const FORGOTTEN = 0;

/** Gives each read model a table and a checkpoint. An outdated one is rebuilt beside the old. */
export async function prepareReadModels(
  database: Database,
  store: EventStore,
  models: readonly ReadModel[],
): Promise<void> {
  if ((await unprepared(database, store, models)).length === 0) return;
  await database.transaction(async (sql) => {
    await sql.query('lock table throughline.checkpoints in exclusive mode');
    for (const { model, isOutdated } of await unprepared(sql, store, models)) {
      if (isOutdated) {
        await requestRebuild(sql, model);
        continue;
      }
      await model.table.recreate(sql);
      await sql.query(
        `insert into throughline.checkpoints (projection, version, store_id, position)
         values ($1, $2, $3, $4)
         on conflict (projection) do update set version = $2, position = $4, error = null`,
        [model.name, model.version, store.id, BEGINNING],
      );
    }
  });
}

/** Throws what `prepareReadModels` would, and changes nothing. The log and schema need not exist. */
export async function assertReadModelsFit(
  sql: Sql,
  store: EventStore | undefined,
  models: readonly ReadModel[],
): Promise<void> {
  if (!(await tableExists(sql, 'throughline.checkpoints'))) return;
  const checkpoints = await readCheckpoints(sql);
  const head = (await store?.head()) ?? BEGINNING;
  for (const model of models) {
    const checkpoint = checkpoints.get(model.name);
    if (checkpoint) assertUsable(checkpoint, model, store?.id ?? 'a new one', head);
  }
}

/** Makes the next `prepareReadModels` build every read model anew. */
export async function forgetReadModels(sql: Sql, store: EventStore): Promise<void> {
  const inUse = [...(await readCheckpoints(sql)).values()].some(
    ({ position }) => position !== BEGINNING,
  );
  if (inUse && (await store.head()) === BEGINNING) {
    throw new UnsuitableDatabase(
      'The log is empty, so there is nothing to rebuild from. Check which log the settings name.',
    );
  }
  // We keep the rows, or a node that still runs on the old log could recreate them first.
  await sql.query('update throughline.checkpoints set store_id = $1, version = $2, position = $3', [
    store.id,
    FORGOTTEN,
    BEGINNING,
  ]);
  await sql.query('update throughline.rebuilds set position = $1, events = 0', [BEGINNING]);
}

/** Lists the read models whose older table this code cannot use until it is rebuilt. */
export async function unusableModels(sql: Sql, models: readonly ReadModel[]): Promise<ReadModel[]> {
  const checkpoints = await readCheckpoints(sql);
  const unusable = [];
  for (const model of models)
    if (checkpoints.get(model.name)?.version !== model.version && !(await model.table.fits(sql)))
      unusable.push(model);
  return unusable;
}

export function logMismatch({ storeId }: Checkpoint, ours: string): string | undefined {
  return storeId === ours
    ? undefined
    : `The read models in this database were built from another log (${storeId}, not ${ours}).`;
}

async function unprepared(
  sql: Sql,
  store: EventStore,
  models: readonly ReadModel[],
): Promise<{ model: ReadModel; isOutdated: boolean }[]> {
  const checkpoints = await readCheckpoints(sql);
  const rebuilds = await readRebuilds(sql);
  const head = await store.head();
  const absent = await sql.query<{ name: string }>(
    'select name from unnest($1::text[]) as name where to_regclass(name) is null',
    [models.map(({ table }) => table.qualifiedName)],
  );
  const found = [];
  for (const model of models) {
    const checkpoint = checkpoints.get(model.name);
    if (checkpoint) assertUsable(checkpoint, model, store.id, head);
    const { version = FORGOTTEN } = checkpoint ?? {};
    const isMissing =
      version === FORGOTTEN || absent.some(({ name }) => name === model.table.qualifiedName);
    const isOutdated =
      version < model.version && rebuilds.get(model.name)?.version !== model.version;
    if (isMissing || isOutdated) found.push({ model, isOutdated: !isMissing });
  }
  return found;
}

function assertUsable(
  checkpoint: Checkpoint,
  model: ReadModel,
  storeId: string,
  head: Position,
): void {
  const cure = 'If that is intended, start once with --rebuild-read-models.';
  const mismatch = logMismatch(checkpoint, storeId);
  if (mismatch) throw new UnsuitableDatabase(`${mismatch} ${cure}`);
  if (checkpoint.position > head) {
    throw new UnsuitableDatabase(
      `The read models are ahead of the log, as after restoring an older backup of it. ${cure}`,
    );
  }
  if (checkpoint.version > model.version) {
    throw new UnsuitableDatabase(
      `The database schema is newer than this code (${model.name} is at version ` +
        `${checkpoint.version}). Upgrade Throughline.`,
    );
  }
}

/**
 * This is a compare-and-set. It returns false if another node has moved or reset any of them.
 * `timeoutMs` limits each later statement of the transaction, and saves a statement for setting it.
 */
export async function moveCheckpoints(
  sql: Sql,
  storeId: string,
  from: readonly Pick<Checkpoint, 'projection' | 'version' | 'position'>[],
  to: Position,
  timeoutMs?: number,
): Promise<boolean> {
  const [moved] = await sql.query<{ count: number }>(
    `with moved as (
       update throughline.checkpoints checkpoint
       set position = $4, error = null
       from unnest($1::text[], $2::integer[], $3::text[]) as known (projection, version, position)
       where checkpoint.projection = known.projection
         and checkpoint.version = known.version
         and checkpoint.position = known.position
         and checkpoint.store_id = $5
       returning 1
     )
     select count(*)::int, pg_notify('${CHECKPOINTS_MOVED}', ''),
            set_config('statement_timeout', coalesce($6, current_setting('statement_timeout')), true)
     from moved`,
    [
      from.map(({ projection }) => projection),
      from.map(({ version }) => version),
      from.map(({ position }) => position),
      to,
      storeId,
      timeoutMs,
    ],
  );
  return moved?.count === from.length;
}

export async function recordFailure(sql: Sql, projection: string, error: string): Promise<void> {
  await sql.query('update throughline.checkpoints set error = $2 where projection = $1', [
    projection,
    error,
  ]);
}

export async function clearFailures(sql: Sql, models: readonly ReadModel[]): Promise<void> {
  await sql.query(
    'update throughline.checkpoints set error = null where error is not null and projection = any ($1)',
    [models.map(({ name }) => name)],
  );
}
