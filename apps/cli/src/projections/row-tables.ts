import type { AnyRow } from '#libs/eventing/projections/pure';
import { tableOf } from '../output';
import { shortened } from '../terminal';

/** Unless it is given --limit, a table for a person has this many rows, and JSON has all. */
export const USUAL_ROWS = 100;
const CELL_LENGTH = 80;
const CONTEXT_LENGTH = 20;

export function limitOf({ limit, json }: { limit?: number; json?: boolean }): number {
  return limit ?? (json ? Infinity : USUAL_ROWS);
}

/** The headings are the fields as the code and filters name them. */
export function rowsTable(rows: readonly AnyRow[], whenEmpty = 'No rows.'): string {
  const [first] = rows;
  if (!first) return whenEmpty;
  const columns = Object.keys(first).map(
    (field) => [field, (row: AnyRow) => cellOf(row[field], field)] as const,
  );
  return tableOf(rows, Object.fromEntries(columns));
}

/** An id stays whole, since `--row` and `--where` take it. */
export function cellOf(value: unknown, field: string): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return field === 'id' ? text : shortened(text, CELL_LENGTH);
}

/** Lists the fields in which a row differs from its earlier form, such as `calls: 1 → 2`. */
export function changesBetween(before: AnyRow | null, after: AnyRow | null): string {
  if (!after) return 'removed';
  const textOf = (row: AnyRow, field: string): string =>
    field in row ? JSON.stringify(row[field]) : '(no column)';
  return Object.keys({ ...before, ...after })
    .flatMap((field) => {
      const [old, text] = [before && textOf(before, field), textOf(after, field)];
      if (field === 'id' || old === text) return [];
      return `${field}: ${old === null ? shortened(text, CELL_LENGTH) : contrasted(old, text)}`;
    })
    .join(', ');
}

/** Long values that begin alike are shown from just before their first difference. */
function contrasted(old: string, text: string): string {
  let same = 0;
  while (old[same] === text[same]) same += 1;
  const isCutEarly = same > CELL_LENGTH - CONTEXT_LENGTH;
  return [old, text]
    .map((it) => (isCutEarly ? `…${it.slice(same - CONTEXT_LENGTH).toWellFormed()}` : it))
    .map((it) => shortened(it, CELL_LENGTH))
    .join(' → ');
}
