import type { Change, Identified, Table } from '#libs/eventing/projections/pure';
import type { Event } from './events';

/** A projection is a table, and a pure fold of events into its rows. */
export interface Projection<Row extends Identified> {
  readonly table: Table<Row>;
  /** `projections status` shows it. Any change of the code rebuilds the table, whatever its version. */
  readonly version: number;
  /** This text column names a row's group. By default each row is a group of its own, named by its id. */
  readonly groupBy?: keyof Row & string;
  /** Says which groups of rows the event changes, and how. */
  readonly changeFor: (event: Event) => Change<Row> | readonly Change<Row>[] | undefined;
  /**
   * What an erased stream's own events made goes by itself. This also removes rows that other
   * streams made, but that are about the erased thing.
   */
  readonly erasure?: {
    readonly field: keyof Row & string;
    /** If the event is a tombstone, this returns the field's value in the rows to remove. */
    readonly valueFor: (event: Event) => string | undefined;
  };
}
