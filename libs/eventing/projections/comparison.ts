import { canonicalize } from '#libs/platform/json';
import type { Database, Sql } from '../database/database';
import { BEGINNING, type Position } from '../store/envelope';
import type { EventStore } from '../store/event-store';
import { readCheckpoints } from './checkpoints';
import type { Identified } from './projection';
import { byId } from './pure';
import { upToFault, type ReadModel } from './read-model';

const BATCH = 200;

export type Finding =
  | { readonly type: 'progress'; readonly events: number; readonly share: number }
  | {
      readonly type: 'difference';
      readonly projection: string;
      readonly id: string;
      readonly live: object | null;
      readonly rebuilt: object | null;
    }
  | {
      readonly type: 'compared';
      readonly projection: string;
      readonly rows: number;
      readonly differences: number;
    };

interface Copy {
  readonly live: ReadModel;
  readonly aside: ReadModel;
  position: Position;
}

/**
 * Rebuilds read models into temporary tables, and compares them with the live ones as of one
 * instant. It locks nothing, and leaves nothing behind however it ends.
 */
export class Comparison {
  private events = 0;
  private first: Position | undefined;

  constructor(
    private readonly store: EventStore,
    private readonly tell: (finding: Finding) => Promise<void>,
    private readonly signal: AbortSignal,
  ) {}

  run(database: Database, models: readonly ReadModel[]): Promise<void> {
    const copies = models.map((live) => ({
      live,
      aside: live.into(`${live.name}__check`, 'pg_temp'),
      position: BEGINNING,
    }));
    return database.withConnection(async (sql) => {
      try {
        for (const { aside } of copies) await aside.table.recreate(sql);
        // We catch up before the snapshot begins, or it would keep a session erased meanwhile.
        await this.catchUp(sql, copies);
        await this.catchUp(sql, copies);
        await sql.query('begin isolation level repeatable read');
        await this.catchUp(sql, copies);
        for (const copy of copies) await this.compare(sql, copy);
      } finally {
        await sql.query('rollback; discard temp');
      }
    });
  }

  /** Advances each copy exactly to the position of its live table. */
  private async catchUp(sql: Sql, copies: readonly Copy[]): Promise<void> {
    const checkpoints = await readCheckpoints(sql);
    const goalOf = ({ live }: Copy): Position => checkpoints.get(live.name)?.position ?? BEGINNING;
    const behind = copies.filter((copy) => copy.position < goalOf(copy));
    const [from] = behind.map(({ position }) => position).sort();
    const goal = behind.map(goalOf).sort().at(-1);
    if (from === undefined || goal === undefined) return;

    for await (const page of this.store.readAll(from)) {
      this.signal.throwIfAborted();
      for (const copy of behind) {
        const due = page.filter(
          ({ position }) => position > copy.position && position <= goalOf(copy),
        );
        if (due.length > 0) await upToFault(due, (part) => copy.aside.project(sql, part, from));
      }
      const reached = page.at(-1)?.position ?? goal;
      this.first ??= page[0]?.position ?? reached;
      await this.tell({
        type: 'progress',
        events: (this.events += page.length),
        share: shareOf(this.first, reached, goal),
      });
      if (reached >= goal) break;
    }
    for (const copy of behind) copy.position = goalOf(copy);
  }

  private async compare(sql: Sql, { live, aside }: Copy): Promise<void> {
    const { name: projection } = live;
    let [rows, differences] = [0, 0];
    for await (const [id, ours, theirs] of sideBySide(rowsOf(sql, live), rowsOf(sql, aside))) {
      this.signal.throwIfAborted();
      rows += 1;
      if (canonicalize(ours) === canonicalize(theirs)) continue;
      differences += 1;
      await this.tell({ type: 'difference', projection, id, live: ours, rebuilt: theirs });
    }
    await this.tell({ type: 'compared', projection, rows, differences });
  }
}

async function* rowsOf(sql: Sql, { table }: ReadModel): AsyncGenerator<Identified, undefined> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const rows: Identified[] = await table.rowsAfter(sql, after, BATCH);
    yield* rows;
    after = rows[BATCH - 1]?.id;
  }
}

/** Merges two lists that are in order of id. */
async function* sideBySide(
  left: AsyncGenerator<Identified, undefined>,
  right: AsyncGenerator<Identified, undefined>,
): AsyncIterable<[string, Identified | null, Identified | null]> {
  let [a, b] = [(await left.next()).value, (await right.next()).value];
  for (;;) {
    const id = [a ?? [], b ?? []].flat().sort(byId)[0]?.id;
    if (id === undefined) return;
    yield [id, a?.id === id ? a : null, b?.id === id ? b : null];
    if (a?.id === id) a = (await left.next()).value;
    if (b?.id === id) b = (await right.next()).value;
  }
}

/** Returns the share of a range that has been read, from 0 to 1. Every position is a number. */
export function shareOf(first: Position, reached: Position, last: Position): number {
  if (reached === BEGINNING) return 0;
  if (reached >= last) return 1;
  return Number(BigInt(reached) - BigInt(first)) / Number(BigInt(last) - BigInt(first));
}
