import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { LoadedFile } from '#libs/eventing';
import {
  RowFold,
  withoutErased,
  type AnyRow,
  type Envelope,
} from '#libs/eventing/projections/pure';
import type { ExportedLog } from './exported-log';

export interface TrialOptions {
  /** Later events are left out. This is an instant in UTC. */
  readonly until: string | undefined;
  /** The history of the row with this id is recorded. */
  readonly row: string | undefined;
}

/** An event that changed a row, with the row that it left. That is null if it removed the row. */
export type RowChange = Envelope & { readonly row: AnyRow | null };

export interface Trial {
  readonly rows: readonly AnyRow[];
  readonly history: readonly RowChange[];
  readonly events: number;
}

/** Folds an export through a projection, and gives the rows that a server would have. */
export async function runTrial(
  loaded: LoadedFile,
  log: ExportedLog,
  options: TrialOptions,
  signal?: AbortSignal,
): Promise<Trial> {
  const known = log.unfinishedErasures.size;
  const trial = await fold(loaded, log, options, signal);
  // A tombstone shows only after the events that it erases, and those must not count.
  return log.unfinishedErasures.size === known ? trial : fold(loaded, log, options, signal);
}

async function fold(
  { projection, supervisor }: LoadedFile,
  log: ExportedLog,
  { until, row: id }: TrialOptions,
  signal: AbortSignal | undefined,
): Promise<Trial> {
  const history: RowChange[] = [];
  const record = (event: Envelope): void => {
    const row = rows.row(id ?? '') ?? null;
    if (!isDeepStrictEqual(row, history.at(-1)?.row ?? null)) history.push({ ...event, row });
  };
  const rows = new RowFold(projection, supervisor, id === undefined ? undefined : record);
  // Writers' clocks differ, so each stream ends on its own, and none has a gap.
  const ended = new Set<string>();
  const isInTime = ({ stream, at }: Envelope): boolean => {
    if (until !== undefined && at > until) ended.add(stream);
    return !ended.has(stream);
  };
  let events = 0;
  for await (const page of log.pages()) {
    const due = withoutErased(page, log.unfinishedErasures).filter(isInTime);
    rows.take(due);
    events += due.length;
    // The next save, or Ctrl-C, must get its turn.
    await nextTurn(undefined, { signal });
  }
  try {
    // An async callback of the last page may have failed since.
    supervisor.run(() => undefined);
  } catch (error) {
    throw new Error(supervisor.explain(error, []), { cause: error });
  }
  return { rows: rows.rows, history, events };
}
