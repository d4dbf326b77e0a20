import { isTombstone } from '#libs/contracts/seals';
import { messageOf } from '#libs/platform/logging';
import type { Sql } from '../../database/sql';
import type { Envelope, Position } from '../../store/envelope';
import type { EventStore } from '../../store/event-store';
import { isTemporary } from '../../temporary';
import type { AnyRow } from '../projection';
import { FoldFailed, RowFold, eventReader, withoutErased, type Step } from '../pure';
import { ProjectionFailed, type ReadModel, type Write } from '../read-model';
import { Table } from '../table';
import { CustomTable, tableNameOf } from './custom-table';
import type { LoadedFile } from './projection-file';

/**
 * The read model of a user's projection. Its table always holds the fold of the events that have not
 * been erased. At a tombstone, each group that the stream took part in is folded again without it.
 */
export class CustomModel implements ReadModel {
  readonly name: string;
  readonly table: CustomTable;
  private readonly groupBy: string;
  private readonly read = eventReader();

  constructor(
    private readonly loaded: LoadedFile,
    /** This is the table's generation, so that code from before an edit cannot move the checkpoint. */
    readonly version: number,
    private readonly store: EventStore,
    private readonly signal: AbortSignal,
    table = tableOf(loaded),
  ) {
    this.name = tableNameOf(loaded.projection.table.name);
    this.table = new CustomTable(table);
    this.groupBy = loaded.projection.groupBy ?? 'id';
  }

  into(table: string, schema?: string): ReadModel {
    const { loaded, version, store, signal } = this;
    return new CustomModel(loaded, version, store, signal, this.table.rows.at(table, schema));
  }

  async project(sql: Sql, envelopes: readonly Envelope[], after: Position): Promise<void> {
    const write = await this.plan(sql, envelopes, after);
    await write(sql);
  }

  /** A failure is put off until the write, because it counts only if the checkpoint has not moved. */
  async plan(sql: Sql, envelopes: readonly Envelope[], after: Position): Promise<Write> {
    const planned = this.fold(sql, envelopes, after);
    await Promise.allSettled([planned]);
    return (writing) =>
      planned
        .then((write) => write(writing))
        .catch((error: unknown) => {
          throw isTemporary(error) || this.signal.aborted ? error : this.failure(envelopes, error);
        });
  }

  private async fold(sql: Sql, envelopes: readonly Envelope[], after: Position): Promise<Write> {
    const { table, groupBy } = this;
    const tombstones = new Map(envelopes.filter(isTombstone).map((it) => [it.stream, it.revision]));
    const erased = [...tombstones.keys()];
    const steps = this.stepsOf(withoutErased(envelopes, tombstones));
    const stale = new Set(await table.groupsMadeFrom(sql, erased));
    const refolded = await this.refold(sql, stale, erased, envelopes[0]?.position ?? after);

    const groups = new Set([...stale, ...(await this.groupsOf(sql, steps))]);
    const before = await table.rows.rowsWhere(sql, groupBy, [...groups]);
    const start = [...before.filter((row) => !stale.has(String(row[groupBy]))), ...refolded];
    const rows = this.rowsAfter(start, steps);
    const stored = new Map(before.map((row) => [row.id, row]));
    if (groupBy !== 'id') {
      // If a new id is already taken in another group, the fold names the event that took it again.
      const added = rows.flatMap(({ id }) => (stored.has(id) ? [] : id));
      const taken = await table.rows.rowsWhere(sql, 'id', added);
      if (taken.length > 0) this.rowsAfter([...start, ...taken], steps);
    }

    const changed = rows.filter(
      (row) => JSON.stringify(row) !== JSON.stringify(stored.get(row.id)),
    );
    for (const { id } of rows) stored.delete(id);
    const sources = steps.flatMap(({ event: { stream, revision }, changes }) =>
      changes.map(({ group }) => ({ stream, group, revision, after })),
    );
    return async (writing) => {
      await table.rows.deleteWhere(writing, 'id', [...stored.keys()]);
      await table.rows.upsert(writing, changed);
      await table.forgetSources(writing, erased);
      await table.addSources(writing, sources);
    };
  }

  /** Folds these groups from the streams that remain, up to just before `end`. */
  private async refold(
    sql: Sql,
    groups: ReadonlySet<string>,
    erased: readonly string[],
    end: Position,
  ): Promise<AnyRow[]> {
    const sources = await this.table.otherSourcesOf(sql, [...groups], erased);
    const [start] = sources.map(({ after }) => after).sort();
    if (start === undefined) return [];
    const firstRevisions = new Map(sources.map(({ stream, revision }) => [stream, revision]));
    const counts = ({ stream, revision }: Envelope): boolean =>
      revision >= (firstRevisions.get(stream) ?? Infinity);
    // With `erasure`, an event of any stream may have removed rows of these groups.
    const mayMatter = this.loaded.projection.erasure ? () => true : counts;
    const fold = this.newFold();
    for await (const page of this.store.readAll(start)) {
      this.signal.throwIfAborted();
      const steps = this.stepsOf(page.filter((it) => it.position < end && mayMatter(it)));
      fold.apply(
        steps.map((step) => ({
          ...step,
          changes: step.changes.filter(({ group }) => groups.has(group) && counts(step.event)),
        })),
      );
      if (page.some(({ position }) => position >= end)) break;
      // A rebuild does this inside a transaction, which PostgreSQL would end if it stayed idle.
      await sql.query('select');
    }
    return fold.rows;
  }

  private async groupsOf(sql: Sql, steps: readonly Step[]): Promise<string[]> {
    const values = steps.flatMap(({ erases }) => erases ?? []);
    const field = this.loaded.projection.erasure?.field ?? 'id';
    const erasing = await this.table.rows.rowsWhere(sql, field, values);
    return [
      ...steps.flatMap(({ changes }) => changes.map(({ group }) => group)),
      ...erasing.map((row) => String(row[this.groupBy])),
    ];
  }

  /** The feed gives the same objects to all its readers, so the user's code gets copies. */
  private stepsOf(envelopes: readonly Envelope[]): Step[] {
    const copies = JSON.parse(JSON.stringify(envelopes)) as Envelope[];
    return this.newFold().stepsOf(copies.map(this.read));
  }

  private rowsAfter(start: readonly AnyRow[], steps: readonly Step[]): AnyRow[] {
    const fold = this.newFold();
    fold.load(start);
    fold.apply(steps);
    return fold.rows;
  }

  private newFold(): RowFold {
    return new RowFold(this.loaded.projection, this.loaded.supervisor);
  }

  private failure(envelopes: readonly Envelope[], error: unknown): ProjectionFailed {
    if (error instanceof FoldFailed)
      return new ProjectionFailed(this.name, envelopes, error, error.event.position);
    // PostgreSQL's message may quote a value, so it names the stream whose erasure must remove it.
    const [event] = envelopes;
    const explanation = `${this.loaded.file}: ${messageOf(error)}`;
    const cause = event ? new FoldFailed(event, explanation, error) : explanation;
    return new ProjectionFailed(this.name, envelopes, cause);
  }
}

/** The fold finds rows by their group and by `erasure.field`, so both get an index. */
export function tableOf({ projection }: LoadedFile): Table<AnyRow> {
  const { table, groupBy, erasure } = projection;
  const needed = table.columns
    .filter(({ field }) => field !== 'id' && (field === groupBy || field === erasure?.field))
    .flatMap(({ name }) => (table.indexes.includes(`(${name})`) ? [] : `("${name}")`));
  const indexes = [...table.indexes, ...needed];
  return new Table(tableNameOf(table.name), table.types, indexes, table.generated);
}
