import type { Sql } from '#libs/database';
import type { Envelope } from '#libs/event-store';
import { messageOf } from '#libs/logging';
import type { Identified, Projection } from './projection';

/** A projection as the runner sees it, with the type of its rows hidden. */
export interface ReadModel {
  readonly name: string;
  readonly version: number;
  exists(sql: Sql): Promise<boolean>;
  recreate(sql: Sql): Promise<void>;
  /** One read, a fold in memory and one write, however many events there are. */
  project(sql: Sql, envelopes: readonly Envelope[]): Promise<void>;
}

export function readModelOf<Row extends Identified>(projection: Projection<Row>): ReadModel {
  const { table, version } = projection;
  return {
    name: table.name,
    version,
    exists: (sql) => table.exists(sql),
    recreate: (sql) => table.recreate(sql),
    project: (sql, envelopes) => project(projection, sql, envelopes),
  };
}

async function project<Row extends Identified>(
  { table, groupBy = 'id', changeFor }: Projection<Row>,
  sql: Sql,
  envelopes: readonly Envelope[],
): Promise<void> {
  const changes = envelopes.flatMap((envelope) => {
    const change = naming(envelope, () => changeFor(envelope));
    return change ? [{ ...change, envelope }] : [];
  });
  if (changes.length === 0) return;

  const groups = new Map<string, readonly Row[]>(changes.map(({ group }) => [group, []]));
  const before = await table.rowsWhere(sql, groupBy, [...groups.keys()]);
  for (const row of before) {
    const group = String(row[groupBy]);
    groups.set(group, [...(groups.get(group) ?? []), row]);
  }
  for (const { group, apply, envelope } of changes) {
    groups.set(
      group,
      naming(envelope, () => apply(groups.get(group) ?? [])),
    );
  }

  const after = [...groups.values()].flat();
  const unchanged = new Set(before);
  const kept = new Set(after.map(({ id }) => id));
  await table.upsert(
    sql,
    after.filter((row) => !unchanged.has(row)),
  );
  await table.delete(
    sql,
    before.map(({ id }) => id).filter((id) => !kept.has(id)),
  );
}

function naming<T>({ type, position }: Envelope, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new Error(`${type} at position ${position}: ${messageOf(cause)}`, { cause });
  }
}
