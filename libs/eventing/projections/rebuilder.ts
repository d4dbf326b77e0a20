import { Wakeup, pause, untilBeat } from '#libs/platform/concurrency';
import { codeOf, type Log } from '#libs/platform/logging';
import type { Database, Sql } from '../database/database';
import { BEGINNING, type Position } from '../store/envelope';
import type { EventStore, Page } from '../store/event-store';
import { CHECKPOINTS_MOVED } from './checkpoints';
import { ProjectionFailed, storable, upToFault, type ReadModel } from './read-model';
import { REBUILD_REQUESTED, asideNameOf, dropAside, readRebuilds } from './rebuilds';

const POLL_MS = 2000;
const LOCK_NOT_AVAILABLE = '55P03';
const HAS_DEPENDENTS = '2BP01';

interface Build {
  readonly live: ReadModel;
  readonly aside: ReadModel;
  position: Position;
}

class RebuildMoved extends Error {}

/**
 * Builds the requested read models beside the live ones, from one read of the log, and swaps each
 * in when it has caught up. Its progress is committed with its rows, so any node can go on with it.
 */
export class Rebuilder {
  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
    private readonly models: readonly ReadModel[],
    private readonly log: Log,
  ) {}

  /** Runs until aborted. A rebuild that has failed is tried again by the next run. */
  async run(signal: AbortSignal): Promise<void> {
    await this.database.query(
      'update throughline.rebuilds set error = null where error is not null and projection = any ($1)',
      [this.models.map(({ name }) => name)],
    );
    const requests = new Wakeup();
    const stopListening = this.database.notifications.listen(REBUILD_REQUESTED, requests.notify);
    try {
      while (!signal.aborted) {
        const seen = requests.count;
        const builds = await this.requested();
        if (builds.length === 0) await requests.wait(seen, untilBeat(POLL_MS), signal);
        else
          await this.finish(builds, signal).catch((error: unknown) => this.recover(error, signal));
      }
    } finally {
      stopListening();
    }
  }

  private async requested(): Promise<Build[]> {
    const rebuilds = await readRebuilds(this.database);
    const builds = [];
    for (const live of this.models) {
      const rebuild = rebuilds.get(live.name);
      if (rebuild?.version !== live.version || rebuild.error) continue;
      builds.push({ live, aside: live.into(asideNameOf(live.name)), position: rebuild.position });
    }
    return builds;
  }

  private async finish(builds: readonly Build[], signal: AbortSignal): Promise<void> {
    const [earliest = BEGINNING] = builds.map(({ position }) => position).sort();
    for await (const page of this.store.readAll(earliest)) {
      if (signal.aborted) return;
      await upToFault(page, async (part) => {
        const end = part.at(-1)?.position ?? BEGINNING;
        const behind = builds.filter(({ position }) => position < end);
        await this.database.transaction(async (sql) => {
          for (const build of behind) await advance(sql, build, part);
        });
        for (const build of behind) build.position = end;
      });
    }
    for (const build of builds)
      await this.database
        .transaction((sql) => this.swap(sql, build))
        .catch((error: unknown) => {
          // PostgreSQL refuses to drop a table on which somebody has made a view, however often we try.
          if (codeOf(error) !== HAS_DEPENDENTS) throw error;
          return this.abandon(build.live.name, error);
        });
  }

  /** The new table must not lag the old one, or a query could miss a write that it waited for. */
  private async swap(sql: Sql, build: Build): Promise<void> {
    const { live, aside } = build;
    const [checkpoint] = await sql.query<{ position: Position }>(
      'select position from throughline.checkpoints where projection = $1 and version <= $2 for update',
      [live.name, live.version],
    );
    const ours = await sql.query(
      'select from throughline.rebuilds where projection = $1 and version = $2 and position = $3 for update',
      [live.name, live.version, build.position],
    );
    if (!checkpoint || ours.length === 0) throw new RebuildMoved();
    let { position } = build;
    if (position === BEGINNING) await aside.table.recreate(sql);
    for await (const page of this.store.readAll(position)) {
      await aside.project(sql, page, position);
      position = page.at(-1)?.position ?? position;
      if (position >= checkpoint.position) break;
    }

    // Queries queue behind this lock, so it does not wait long for a backup that holds the table.
    await sql.query(`set local lock_timeout = '250ms'`);
    await aside.table.takePlaceOf(sql, live.name);
    await sql.query('delete from throughline.rebuilds where projection = $1', [live.name]);
    await sql.query(
      `update throughline.checkpoints set version = $2, position = $3, error = null, rebuilt_at = now()
       where projection = $1
       returning pg_notify('${CHECKPOINTS_MOVED}', '')`,
      [live.name, live.version, position],
    );
    this.log.info('rebuilt a projection', { projection: live.name, version: live.version });
  }

  private async recover(error: unknown, signal: AbortSignal): Promise<void> {
    if (error instanceof RebuildMoved || codeOf(error) === LOCK_NOT_AVAILABLE)
      return pause(POLL_MS, signal);
    if (!(error instanceof ProjectionFailed)) throw error;
    await this.abandon(error.projection, error);
  }

  /** A failed table is dropped, since it would miss later erasures. The live one stays as it is. */
  private async abandon(projection: string, error: unknown): Promise<void> {
    this.log.error('a rebuild has stopped', error, { projection });
    await this.database.transaction(async (sql) => {
      await sql.query(
        'update throughline.rebuilds set position = $2, events = 0, error = $3 where projection = $1',
        [projection, BEGINNING, storable(error)],
      );
      await dropAside(sql, projection);
    });
  }
}

/** This is a compare-and-set, like the move of a checkpoint. */
async function advance(sql: Sql, { aside, position }: Build, page: Page): Promise<void> {
  const unseen = page.filter((envelope) => envelope.position > position);
  const [first, last] = [unseen[0], unseen.at(-1)];
  const moved = await sql.query(
    `update throughline.rebuilds
     set position = $4, events = events + $5, first_position = case when position = '' then $6 else first_position end
     where projection = $1 and version = $2 and position = $3
     returning projection`,
    [aside.name, aside.version, position, last?.position, unseen.length, first?.position],
  );
  if (moved.length === 0) throw new RebuildMoved();
  if (position === BEGINNING) await aside.table.recreate(sql);
  await aside.project(sql, unseen, position);
}
