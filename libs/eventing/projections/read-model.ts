import { messageOf } from '#libs/platform/logging';
import type { Sql } from '../database/database';
import { isTemporary } from '../temporary';
import type { Envelope } from '../store/envelope';
import type { Page } from '../store/event-store';
import { batchesOf } from './batches';
import type { Identified, Projection } from './projection';
import type { Table } from './table';

/** This is measured in the characters that `workOf` counts. */
export const WORK_PER_BATCH = 32 * 1024;

/** A read model is a projection with the type of its rows hidden. */
export interface ReadModel {
  readonly name: string;
  readonly version: number;
  readonly table: Pick<Table<Identified>, 'qualifiedName' | 'fits' | 'recreate' | 'rowsAfter'>;
  readonly workOf?: (envelope: Envelope) => number;
  /** Each batch costs one read, a fold in memory and one write, however many events it has. */
  project(sql: Sql, envelopes: readonly Envelope[]): Promise<void>;
  /** Returns the same projection, writing to another table. */
  into(table: string, schema?: string): ReadModel;
}

export class ProjectionFailed extends Error {
  constructor(
    readonly projection: string,
    [first]: readonly Envelope[],
    cause: unknown,
  ) {
    super(`${first?.type ?? ''} at position ${first?.position ?? ''}: ${messageOf(cause)}`, {
      cause,
    });
  }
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
    const half = Math.ceil(page.length / 2);
    await upToFault(page.slice(0, half), take);
    await upToFault(page.slice(half), take);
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
