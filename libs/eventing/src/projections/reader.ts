import { Doorbell, SharedChecks } from '#libs/concurrency';
import type { Database } from '#libs/database';
import type { EventStore, Position } from '#libs/event-store';
import { Pager, type Listing, type PageRequest } from '../paging';
import { Unavailable } from '../refusal';
import { CHECKPOINTS_MOVED, anotherLog, readCheckpoints, type Checkpoint } from './checkpoints';

/** Longer than a lease, so that a query outwaits the failover of the projector. */
const PATIENCE_MS = 8000;
const POLL_MS = 200;

interface Named {
  readonly name: string;
}

/** Queries read models, and gives each query every write acknowledged before it began. */
export class Reader {
  private readonly moved = new Doorbell();
  private readonly heads = new SharedChecks<Position>();
  private readonly checkpoints = new SharedChecks<Map<string, Checkpoint>>();

  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
    private readonly patienceMs = PATIENCE_MS,
    /** Whose tables this node cannot read until they have reached that version. */
    private readonly awaited: readonly { name: string; version: number }[] = [],
  ) {
    database.notifications.listen(CHECKPOINTS_MOVED, this.moved.ring);
  }

  async query<Row extends object>(
    tables: readonly Named[],
    text: string,
    values: readonly unknown[] = [],
  ): Promise<Row[]> {
    await this.caughtUp(tables);
    return this.database.query<Row>(text, values);
  }

  /** A page in order of `position`. In the SQL, $1 is the position to go on from, or null, and $2 the limit. */
  async list<Row extends { position: Position }, Item>(
    tables: readonly [Named, ...Named[]],
    page: PageRequest,
    text: string,
    values: readonly unknown[],
    itemOf: (row: Row) => Item,
  ): Promise<Listing<Item>> {
    const pager = this.pager(tables[0].name, page);
    const rows = await this.query<Row>(tables, text, [
      pager.after ?? null,
      pager.limit + 1,
      ...values,
    ]);
    return pager.take(rows, ({ position }) => position, itemOf);
  }

  pager(list: string, request: PageRequest): Pager {
    return new Pager(this.store.id, list, request);
  }

  /** Says so if the read models have been rebuilt from another log since this node started. */
  async mismatch(): Promise<string | undefined> {
    return this.mismatchIn(await readCheckpoints(this.database));
  }

  /** Waits until the tables hold the log's present head, and refuses rather than answer stale. */
  async caughtUp(tables: readonly Named[], patienceMs = this.patienceMs): Promise<void> {
    const giveUpAt = Date.now() + patienceMs;
    const head = await this.heads.run('', () => this.store.head());
    for (;;) {
      const seen = this.moved.rings;
      const checkpoints = await this.checkpoints.run('', () => readCheckpoints(this.database));
      const mismatch = this.mismatchIn(checkpoints);
      if (mismatch) throw new Unavailable(mismatch);
      const isOutdated = ({ name }: Named): boolean =>
        this.awaited.some(
          (it) => it.name === name && (checkpoints.get(name)?.version ?? 0) < it.version,
        );
      const late = tables.find((table) => {
        const checkpoint = checkpoints.get(table.name);
        return !checkpoint || checkpoint.position < head || isOutdated(table);
      });
      if (!late) return;
      const error = checkpoints.get(late.name)?.error;
      if (error) throw new Unavailable(`The ${late.name} projection has stopped: ${error}`);
      if (Date.now() >= giveUpAt) {
        const state = isOutdated(late) ? 'is being rebuilt for this version' : 'is behind the log';
        throw new Unavailable(`The ${late.name} projection ${state}. Try again shortly.`);
      }
      await this.moved.wait(seen, POLL_MS);
    }
  }

  private mismatchIn(checkpoints: Map<string, Checkpoint>): string | undefined {
    return [...checkpoints.values()]
      .map((checkpoint) => anotherLog(checkpoint, this.store.id))
      .find(Boolean);
  }
}
