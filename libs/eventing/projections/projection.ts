import type { Envelope } from '../store/envelope';
import type { Table } from './table';

export interface Identified {
  readonly id: string;
}

/** This is a row of a table whose columns the compiler does not know. */
export type AnyRow = Identified & Readonly<Record<string, unknown>>;

/** A change turns the rows of one group into their successors, for one event. */
export interface Change<Row> {
  readonly group: string;
  /** This must be pure. A row that is returned unchanged is not written, and one left out is deleted. */
  readonly apply: (rows: readonly Row[]) => readonly Row[];
  /** The change overwrites the one row whose id is the group, so that row need not be read. */
  readonly isBlind?: true;
}

/** A projection defines a read model: a table, and a pure fold of events into its rows. */
export interface Projection<Row extends Identified> {
  readonly table: Table<Row>;
  /** Raise it whenever the table or the fold changes: the next start rebuilds it, beside the old. */
  readonly version: number;
  /** This column's value names a group. By default each row is a group of its own. */
  readonly groupBy?: keyof Row & string;
  readonly changeFor: (envelope: Envelope) => Change<Row> | readonly Change<Row>[] | undefined;
  /**
   * If the fold's cost grows with what users write, this returns how many characters of the event
   * it processes. The projection then takes a page in bounded parts, and a heavy page on its own.
   */
  readonly workOf?: (envelope: Envelope) => number;
  /**
   * This removes rows when their stream is erased. A rebuild sees only a part of such a stream, or
   * none of it, so no fold can be relied on to remove them. The tombstone's own change comes after
   * the removal, so the rows that it makes stay.
   */
  readonly erasure?: {
    readonly field: keyof Row & string;
    /** If the event is a tombstone, this returns the field's value in the rows to remove. */
    readonly valueFor: (envelope: Envelope) => string | undefined;
  };
}

export function insert<Row extends Identified>(row: Row): Change<Row> {
  return { group: row.id, apply: () => [row], isBlind: true };
}

/** Changes nothing if the row does not exist. */
export function update<Row extends Identified>(
  id: string,
  changes: Partial<Row> | ((row: Row) => Partial<Row>),
): Change<Row> {
  return {
    group: id,
    apply: (rows) =>
      rows.map((row) => ({ ...row, ...(typeof changes === 'function' ? changes(row) : changes) })),
  };
}

export function remove<Row extends Identified>(id: string): Change<Row> {
  return { group: id, apply: () => [], isBlind: true };
}
