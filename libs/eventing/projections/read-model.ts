import { printable, shortened } from '#libs/contracts/vocabulary';
import { messageOf } from '#libs/platform/logging';
import type { Sql } from '../database/database';
import { isTemporary } from '../temporary';
import type { Envelope, Position } from '../store/envelope';
import type { Page } from '../store/event-store';
import { batchesOf } from './batches';
import type { Identified, Projection } from './projection';
import type { Column, Table } from './table';

/** This is measured in the characters that `workOf` counts. */
export const WORK_PER_BATCH = 32 * 1024;

const MAX_ERROR_LENGTH = 2000;

export interface ModelTable extends Pick<
  Table<Identified>,
  'qualifiedName' | 'fits' | 'recreate' | 'takePlaceOf' | 'rowsAfter'
> {
  readonly columns: readonly Column[];
}

export type Write = (sql: Sql) => Promise<void>;

/** A read model is a projection with the type of its rows hidden. */
export interface ReadModel {
  readonly name: string;
  readonly version: number;
  readonly table: ModelTable;
  readonly workOf?: (envelope: Envelope) => number;
  /**
   * Each batch costs one read, a fold in memory and one write, however many events it has. `after`
   * is some position of the log before these events.
   */
  project(sql: Sql, envelopes: readonly Envelope[], after: Position): Promise<void>;
  /** A fold that may take long offers `project` in two parts, of which only the write needs a transaction. */
  plan?(sql: Sql, envelopes: readonly Envelope[], after: Position): Promise<Write>;
  /** Returns the same projection, writing to another table. */
  into(table: string, schema?: string): ReadModel;
}

export class ProjectionFailed extends Error {
  constructor(
    readonly projection: string,
    [first]: readonly Envelope[],
    cause: unknown,
    /** This is the position of the faulty event, if that is known without a search. */
    readonly position?: Position,
  ) {
    super(`${first?.type ?? ''} at position ${first?.position ?? ''}: ${storable(cause)}`, {
      cause,
    });
  }
}

/** Returns an error's message as a text column can hold it. Its end names the event, and stays. */
export function storable(error: unknown): string {
  const message = printable(messageOf(error));
  const kept = MAX_ERROR_LENGTH / 2;
  return (
    message.length > MAX_ERROR_LENGTH ? shortened(message, kept) + message.slice(-kept) : message
  ).toWellFormed();
}

export function readModelOf<Row extends Identified>(
  projection: Projection<Row>,
  name = projection.table.name,
): ReadModel {
  const { table, version, workOf } = projection;
  return {
    name,
    version,
    table,
    // An event that cannot be read must fail in the fold, which stops this projection alone.
    workOf: workOf && ((envelope) => workOrNone(workOf, envelope)),
    project: (sql, envelopes) =>
      project(projection, sql, envelopes).catch((error: unknown) => {
        throw isTemporary(error) ? error : new ProjectionFailed(name, envelopes, error);
      }),
    into: (other, schema) => readModelOf({ ...projection, table: table.at(other, schema) }, name),
  };
}

/** Bisects a page that fails, so that a projection stops right before the faulty event. */
export async function upToFault(page: Page, take: (page: Page) => Promise<void>): Promise<void> {
  try {
    await take(page);
  } catch (error) {
    if (!(error instanceof ProjectionFailed) || page.length === 1) throw error;
    const faulty = page.findIndex(({ position }) => position === error.position);
    const cut = faulty < 0 ? Math.ceil(page.length / 2) : Math.max(1, faulty);
    await upToFault(page.slice(0, cut), take);
    await upToFault(page.slice(cut), take);
  }
}

function workOrNone(workOf: (envelope: Envelope) => number, envelope: Envelope): number {
  try {
    return workOf(envelope);
  } catch {
    return 0;
  }
}

async function project<Row extends Identified>(
  projection: Projection<Row>,
  sql: Sql,
  envelopes: readonly Envelope[],
): Promise<void> {
  const { table, erasure, workOf } = projection;
  const { before, erased, after } = splitAtTombstones(envelopes, erasure?.valueFor);
  for (const batch of workOf ? batchesOf(before, WORK_PER_BATCH, workOf) : [before])
    await fold(projection, sql, batch);
  if (!erasure) return;
  await table.deleteWhere(sql, erasure.field, erased);
  await fold(projection, sql, after);
}

/** A tombstone and the events that follow it in its stream are not erased by it. */
function splitAtTombstones(
  envelopes: readonly Envelope[],
  erasedBy?: (envelope: Envelope) => string | undefined,
): { before: Envelope[]; erased: string[]; after: Envelope[] } {
  const erased = new Map<string, string>();
  const [before, after]: [Envelope[], Envelope[]] = [[], []];
  for (const envelope of envelopes) {
    const value = erasedBy?.(envelope);
    if (value !== undefined) erased.set(envelope.stream, value);
    (erased.has(envelope.stream) ? after : before).push(envelope);
  }
  return { before, erased: [...erased.values()], after };
}

async function fold<Row extends Identified>(
  { table, groupBy = 'id', changeFor }: Projection<Row>,
  sql: Sql,
  envelopes: readonly Envelope[],
): Promise<void> {
  const changes = envelopes
    .map(changeFor)
    .filter((it) => it !== undefined)
    .flat();
  if (changes.length === 0) return;

  const stored = new Map<string, Row[]>(changes.map(({ group }) => [group, []]));
  const firsts = new Map(changes.toReversed().map((change) => [change.group, change]));
  const isUnread = (group: string): boolean => groupBy === 'id' && !!firsts.get(group)?.isBlind;
  const toRead = [...stored.keys()].filter((group) => !isUnread(group));
  const before = await table.rowsWhere(sql, groupBy, toRead);
  for (const row of before) stored.get(String(row[groupBy]))?.push(row);
  const groups = new Map<string, readonly Row[]>(stored);
  for (const { group, apply } of changes) groups.set(group, apply(groups.get(group) ?? []));

  const after = [...groups.values()].flat();
  const unchanged = new Set(before);
  const kept = new Set(after.map(({ id }) => id));
  const known = [...before.map(({ id }) => id), ...[...stored.keys()].filter(isUnread)];
  const changed = after.filter((row) => !unchanged.has(row));
  const removed = known.filter((id) => !kept.has(id));
  await table.upsert(sql, changed);
  await table.deleteWhere(sql, 'id', removed);
}
