import type { Sql } from '../database/sql';

/** Lists those of these read models that have a checkpoint, but have lost their table. */
export async function droppedAmong(sql: Sql, names: readonly string[]): Promise<string[]> {
  const rows = await sql.query<{ projection: string }>(
    `select projection from throughline.checkpoints
     where projection = any ($1) and to_regclass(format('throughline.%I', projection)) is null`,
    [names],
  );
  return rows.map(({ projection }) => projection);
}

export function droppedTableError(table: string, name = table): string {
  return `Its table throughline.${table} is missing. Run "throughline projections rebuild ${name}".`;
}
