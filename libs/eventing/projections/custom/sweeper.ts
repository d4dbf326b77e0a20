import { isTombstone } from '#libs/contracts/seals';
import { Unavailable } from '#libs/contracts';
import { pause } from '#libs/platform/concurrency';
import type { Database } from '../../database/database';
import { BEGINNING, type Position } from '../../store/envelope';
import type { EventStore } from '../../store/event-store';
import { readCheckpoints, type Checkpoint } from '../checkpoints';
import { cancelRebuild, readRebuilds } from '../rebuilds';
import { tableNameOf } from './custom-table';
import { emptyTable, hasCode, readFiles, readTables, type RegisteredTable } from './registry';

const POLL_MS = 200;
const ERASED_FAILURE = 'It stopped at an event that has since been erased. Rebuild it.';

/**
 * Carries out erasures in the tables of users' projections that have stopped, or that no node has the
 * code for. It runs none of that code, so it empties such a table at the first tombstone that it missed.
 */
export class Sweeper {
  /** A table at `position` has been swept for the tombstones `upTo` there. */
  private readonly swept = new Map<string, { position: Position; upTo: Position }>();

  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
  ) {}

  /** Returns the checkpoints of the other tables, which take their erasures from the projector. */
  async sweep(signal: AbortSignal): Promise<Checkpoint[]> {
    const { database } = this;
    const tables = await readTables(database);
    if (tables.length === 0) return [];
    const files = await readFiles(database);
    const checkpoints = await readCheckpoints(database);
    const rebuilds = await readRebuilds(database);
    const running = [];
    for (const table of tables) {
      const key = tableNameOf(table.name);
      const checkpoint = checkpoints.get(key);
      const isLoaded = hasCode(table, files);
      if (!isLoaded && rebuilds.has(key))
        await database.transaction((sql) => cancelRebuild(sql, key));
      if (isLoaded && !checkpoint?.error) running.push(checkpoint ?? []);
      else if (checkpoint?.version === table.generation)
        await this.follow(table, checkpoint, signal);
      else await this.reset(table);
    }
    return running.flat();
  }

  /** Waits until no table holds what was erased before this call. */
  async untilClean(patienceMs: number, signal: AbortSignal): Promise<void> {
    const head = await this.store.head();
    const giveUpAt = performance.now() + patienceMs;
    while (!signal.aborted) {
      const late = (await this.sweep(signal)).find(({ position }) => position < head);
      if (!late) return;
      if (performance.now() > giveUpAt)
        throw new Unavailable(`The ${late.projection} projection is behind the log.`);
      await pause(POLL_MS, signal);
    }
  }

  private async follow(
    { name }: RegisteredTable,
    { projection, position: stoppedAt, error }: Checkpoint,
    signal: AbortSignal,
  ): Promise<void> {
    const known = this.swept.get(name);
    let position = stoppedAt;
    if (position === BEGINNING && !error) return;
    for await (const page of this.store.readAll(
      known?.position === position ? known.upTo : position,
    )) {
      if (signal.aborted) return;
      const erased = page.filter(isTombstone).map(({ stream }) => stream);
      // An error may quote the event at which it happened.
      if (erased.some((stream) => error?.includes(stream))) await this.replaceError(projection);
      if (erased.length > 0 && position !== BEGINNING) {
        if (!(await this.empty(name, position))) return;
        position = BEGINNING;
      }
      this.swept.set(name, { position, upTo: page.at(-1)?.position ?? position });
      if (position === BEGINNING && !error) return;
    }
  }

  /** Returns false if the projection has moved on meanwhile. */
  private empty(name: string, position: Position): Promise<boolean> {
    return this.database.transaction(async (sql) => {
      const moved = await sql.query(
        `update throughline.checkpoints set position = $3
         where projection = $1 and position = $2
         returning projection`,
        [tableNameOf(name), position, BEGINNING],
      );
      if (moved.length > 0) await emptyTable(sql, name);
      return moved.length > 0;
    });
  }

  /** The checkpoint was forgotten, so the rows may be from another log. */
  private reset({ name, generation }: RegisteredTable): Promise<void> {
    this.swept.delete(name);
    return this.database.transaction(async (sql) => {
      const moved = await sql.query(
        `insert into throughline.checkpoints as known (projection, version, store_id, position)
         values ($1, $2, $3, $4)
         on conflict (projection) do update set version = $2, position = $4, error = null
         where known.version < $2
         returning projection`,
        [tableNameOf(name), generation, this.store.id, BEGINNING],
      );
      if (moved.length > 0) await emptyTable(sql, name);
    });
  }

  private async replaceError(projection: string): Promise<void> {
    for (const table of ['checkpoints', 'rebuilds'])
      await this.database.query(
        `update throughline.${table} set error = $2 where projection = $1 and error is not null`,
        [projection, ERASED_FAILURE],
      );
  }
}
