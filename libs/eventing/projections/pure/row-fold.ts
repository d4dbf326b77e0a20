import { isPromise } from 'node:util/types';
import { messageOf } from '#libs/platform/logging';
import type { Envelope } from '../../store/envelope';
import type { AnyRow, Change, Projection } from '../projection';
import { Mistake, kindOf, type Supervisor } from './mistake';
import { byId, checkKey, storedRow } from './values';

/** The supervisor gets the work in slices of this length, so that it can tell a hang from much work. */
const SLICE_MS = 100;
const NONE: readonly AnyRow[] = Object.freeze([]);
const UNSUPERVISED: Supervisor = {
  run: (work) => {
    work();
  },
  explain: messageOf,
};

/** A step is what one event asks for. */
export interface Step {
  readonly event: Envelope;
  /** The rows whose `erasure.field` has this value go before the changes are made. */
  readonly erases: string | undefined;
  readonly changes: readonly Change<AnyRow>[];
}

export class FoldFailed extends Error {
  constructor(
    readonly event: Envelope,
    explanation: string,
    cause: unknown,
  ) {
    const { type, revision, stream } = event;
    super(`${explanation} (at ${type}, revision ${revision} of ${stream})`, { cause });
  }
}

/**
 * Folds events through a user's projection, in memory. A server, `projections try` and `given` all
 * use it. Rows are checked, frozen and sorted after each change, so it makes no difference when
 * they pass through PostgreSQL.
 */
export class RowFold {
  private readonly groups = new Map<string, readonly AnyRow[]>();
  private readonly groupOfId = new Map<string, string>();
  /** These groups have held a row with this value in `erasure.field`. */
  private readonly groupsWith = new Map<unknown, Set<string>>();
  private readonly groupBy: string;
  private running: unknown;

  constructor(
    private readonly projection: Projection<AnyRow>,
    private readonly supervisor = UNSUPERVISED,
    private readonly onChange?: (event: Envelope) => void,
  ) {
    this.groupBy = projection.groupBy ?? 'id';
  }

  get rows(): AnyRow[] {
    return [...this.groups.values()].flat().sort(byId);
  }

  row(id: string): AnyRow | undefined {
    return this.groups.get(this.groupOfId.get(id) ?? id)?.find((row) => row.id === id);
  }

  /** Begins from whole groups of rows that an earlier fold made. */
  load(rows: readonly AnyRow[]): void {
    const groups = new Map(rows.map((row): [string, AnyRow[]] => [String(row[this.groupBy]), []]));
    for (const row of rows) groups.get(String(row[this.groupBy]))?.push(row);
    for (const [group, members] of groups) this.set(group, members);
  }

  take(events: readonly Envelope[]): void {
    this.each(events, (event) => {
      this.follow(this.stepOf(event));
    });
  }

  /** This and `apply` are the two halves of `take`, between which a server loads the groups. */
  stepsOf(events: readonly Envelope[]): Step[] {
    const steps: Step[] = [];
    this.each(events, (event) => steps.push(this.stepOf(event)));
    return steps;
  }

  apply(steps: readonly Step[]): void {
    this.each(steps, (step) => {
      this.follow(step);
    });
  }

  private each<Item extends Envelope | Step>(
    items: readonly Item[],
    work: (item: Item) => void,
  ): void {
    let next = 0;
    const slice = (): void => {
      const endsAt = performance.now() + SLICE_MS;
      for (; next < items.length && performance.now() < endsAt; next += 1)
        work(items[next] as Item);
    };
    try {
      while (next < items.length) this.supervisor.run(slice);
    } catch (error) {
      const item = items[Math.min(next, items.length - 1)] as Envelope | Step;
      const explanation = this.supervisor.explain(error, [this.running, this.projection.changeFor]);
      throw new FoldFailed('changes' in item ? item.event : item, explanation, error);
    }
  }

  private stepOf(event: Envelope): Step {
    const { projection } = this;
    this.running = projection.erasure?.valueFor;
    const erases = synchronous(projection.erasure?.valueFor(event));
    if (erases !== undefined) checkKey(erases, 'result of valueFor');
    this.running = projection.changeFor;
    const answer = synchronous(projection.changeFor(event));
    return { event, erases, changes: answer === undefined ? [] : [answer].flat().map(checked) };
  }

  private follow({ event, erases, changes }: Step): void {
    const field = this.projection.erasure?.field ?? '';
    for (const group of erases === undefined ? [] : [...(this.groupsWith.get(erases) ?? [])]) {
      const kept = (this.groups.get(group) ?? NONE).filter((row) => row[field] !== erases);
      this.set(group, kept);
      this.onChange?.(event);
    }
    for (const { group, apply } of changes) {
      this.running = apply;
      const rows: unknown = synchronous(apply(this.groups.get(group) ?? NONE));
      if (!Array.isArray(rows))
        throw new Mistake(`apply must return a list of rows, but it returned ${kindOf(rows)}.`);
      this.set(group, rows, event);
      this.onChange?.(event);
    }
  }

  private set(group: string, given: readonly unknown[], event?: Envelope): void {
    const { table, erasure } = this.projection;
    const before = this.groups.get(group) ?? NONE;
    const known = new Set<unknown>(before);
    const rows = given.map((row) =>
      known.has(row) ? (row as AnyRow) : storedRow(table, row, event),
    );
    rows.sort(byId);
    for (const { id } of before) this.groupOfId.delete(id);
    for (const [n, row] of rows.entries()) {
      if (row[this.groupBy] !== group)
        throw new Mistake(`Each row's ${this.groupBy} must equal the change's group.`, 'group');
      if (row.id === rows[n - 1]?.id || this.groupOfId.has(row.id))
        throw new Mistake('Two rows have the same id.', 'id');
      if (this.groupBy !== 'id') this.groupOfId.set(row.id, group);
      if (!erasure) continue;
      const value = row[erasure.field];
      this.groupsWith.set(value, (this.groupsWith.get(value) ?? new Set<string>()).add(group));
    }
    if (rows.length > 0) this.groups.set(group, Object.freeze(rows));
    else this.groups.delete(group);
  }
}

function checked(change: unknown): Change<AnyRow> {
  const { group, apply } = Object(change) as Partial<Change<AnyRow>>;
  if (typeof apply !== 'function')
    throw new Mistake(
      'changeFor must return undefined, a change such as insert(row) or { group, apply }, or a list of changes.',
    );
  checkKey(group, 'group');
  return change as Change<AnyRow>;
}

export function synchronous<Result>(result: Result): Result {
  if (!isPromise(result)) return result;
  // A rejection that nobody handles would end the process.
  result.catch(() => undefined);
  throw new Mistake('A projection must be pure, so its functions cannot be async.');
}
