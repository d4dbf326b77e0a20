import { Unavailable } from '#libs/contracts';
import { Wakeup, SharedChecks } from '#libs/platform/concurrency';
import { codeOf } from '#libs/platform/logging';
import type { Database } from '../database/database';
import { Pager, type PageRequest } from '../paging';
import type { Position } from '../store/envelope';
import type { EventStore } from '../store/event-store';
import {
  CHECKPOINTS_MOVED,
  READER_WAITS,
  logMismatch,
  readCheckpoints,
  type Checkpoint,
} from './checkpoints';
import { droppedAmong, droppedTableError } from './dropped-tables';
import type { ReadModel } from './read-model';

/** This is longer than a lease, so that a query outlasts a failover of the projector. */
const PATIENCE_MS = 8000;
/** This is long enough to index a document of ordinary size. */
const GRACE_MS = 2000;
const POLL_MS = 200;
const NO_SUCH_TABLE = '42P01';

interface Named {
  readonly name: string;
}

interface Late extends Named {
  readonly error: string | null;
  readonly isOutdated: boolean;
}

/** Queries read models. Each `query` sees every write that was acknowledged before it began. */
export class Reader {
  private readonly moved = new Wakeup();
  private readonly heads = new SharedChecks<Position>();
  private readonly reminders = new SharedChecks<void>();
  private readonly checkpoints = new SharedChecks<Map<string, Checkpoint>>();

  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
    private readonly patienceMs = PATIENCE_MS,
    /** This node cannot read these tables until they have reached the given version. */
    private readonly awaited: readonly { name: string; version: number }[] = [],
  ) {
    database.notifications.listen(CHECKPOINTS_MOVED, this.moved.notify);
  }

  async query<Row extends object>(
    tables: readonly Named[],
    text: string,
    values: readonly unknown[] = [],
  ): Promise<Row[]> {
    await this.caughtUp(tables);
    return this.read<Row>(tables, text, values);
  }

  /**
   * This serves a caller that prefers a stale answer to none, and checks each row against its
   * stream. Once one table is current, the others get only a short time to follow.
   */
  async queryAsItStands<Row extends object>(
    tables: readonly Named[],
    text: string,
    values: readonly unknown[],
  ): Promise<Row[]> {
    const graceEndsAt = performance.now() + GRACE_MS;
    const late = await this.lateAmong(
      tables,
      this.patienceMs,
      (all) =>
        all.every(({ error }) => error) ||
        (all.length < tables.length && performance.now() >= graceEndsAt),
    );
    const unreadable = late.find(({ isOutdated }) => isOutdated);
    if (unreadable) throw refusalFor(unreadable);
    return this.read<Row>(tables, text, values);
  }

  async ids(tables: readonly Named[], text: string, values: readonly unknown[]): Promise<string[]> {
    const rows = await this.query<{ id: string }>(tables, text, values);
    return rows.map(({ id }) => id);
  }

  pager(list: string, request: PageRequest): Pager {
    return new Pager(this.store.id, list, request);
  }

  /** Returns a message if the read models have since been rebuilt from another log. */
  async mismatch(): Promise<string | undefined> {
    return this.mismatchIn(await readCheckpoints(this.database));
  }

  /** Waits until the tables hold the log's present head, and refuses rather than answer stale. */
  async caughtUp(tables: readonly Named[], patienceMs = this.patienceMs): Promise<void> {
    const [late] = await this.lateAmong(tables, patienceMs, ([first]) => !first || !!first.error);
    if (late) throw refusalFor(late);
  }

  /** Waits until one of the tables holds the log's present head, and returns all that then do. */
  async currentAmong(tables: readonly Named[]): Promise<Named[]> {
    const late = await this.lateAmong(
      tables,
      this.patienceMs,
      (all) => all.length < tables.length || all.every(({ error }) => error),
    );
    return tables.filter((table) => !late.some(({ name }) => name === table.name));
  }

  /**
   * Refuses unless this node should get requests. A projection that has stopped, or that falls
   * behind under heavy input, does so for all nodes alike, and fails only its own queries.
   */
  async assertReady(models: readonly ReadModel[], patienceMs: number): Promise<void> {
    const heavy = models.flatMap(({ name, workOf }) => (workOf ? name : []));
    const counts = ({ name, error, isOutdated }: Late): boolean =>
      isOutdated || !(error ?? heavy.includes(name));
    const late = await this.lateAmong(models, patienceMs, (all) => !all.some(counts));
    const blocking = late.find(counts);
    if (blocking) throw refusalFor(blocking);
  }

  private async read<Row extends object>(
    tables: readonly Named[],
    text: string,
    values: readonly unknown[],
  ): Promise<Row[]> {
    try {
      return await this.database.query<Row>(text, values);
    } catch (error) {
      if (codeOf(error) !== NO_SUCH_TABLE) throw error;
      const names = tables.map(({ name }) => name);
      const [name] = await droppedAmong(this.database, names);
      if (name === undefined) throw error;
      throw refusalFor({ name, error: droppedTableError(name), isOutdated: false });
    }
  }

  /** Returns the tables that are behind the log's head, once `isSettled` or time is up. */
  private async lateAmong(
    tables: readonly Named[],
    patienceMs: number,
    isSettled: (late: readonly Late[]) => boolean,
  ): Promise<Late[]> {
    const giveUpAt = performance.now() + patienceMs;
    const head = await this.heads.run('', () => this.store.head());
    for (;;) {
      const seen = this.moved.count;
      const checkpoints = await this.checkpoints.run('', () => readCheckpoints(this.database));
      const mismatch = this.mismatchIn(checkpoints);
      if (mismatch) throw new Unavailable(mismatch);
      const late = tables.flatMap(({ name }): Late[] => {
        const { position, version = 0, error = null } = checkpoints.get(name) ?? {};
        const isOutdated = this.awaited.some((it) => it.name === name && version < it.version);
        const isLate = position === undefined || position < head || isOutdated;
        return isLate ? [{ name, error, isOutdated }] : [];
      });
      if (isSettled(late) || performance.now() >= giveUpAt) return late;
      await this.reminders.run('', () => this.database.notifications.notify(READER_WAITS, ['']));
      await this.moved.wait(seen, POLL_MS);
    }
  }

  private mismatchIn(checkpoints: Map<string, Checkpoint>): string | undefined {
    return [...checkpoints.values()]
      .map((checkpoint) => logMismatch(checkpoint, this.store.id))
      .find(Boolean);
  }
}

function refusalFor({ name, error, isOutdated }: Late): Unavailable {
  if (error) return new Unavailable(`The ${name} projection has stopped: ${error}`);
  const state = isOutdated ? 'is being rebuilt for this version' : 'is behind the log';
  return new Unavailable(`The ${name} projection ${state}. Try again shortly.`);
}
