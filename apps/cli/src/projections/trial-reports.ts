import { isDeepStrictEqual } from 'node:util';
import type { AnyRow } from '#libs/eventing/projections/pure';
import { tableOf, type Output } from '../output';
import { counted, oneLine, when } from '../terminal';
import { changesBetween, rowsTable } from './row-tables';
import type { RowChange, Trial } from './trial';

export function rowsReport({ rows, events }: Trial, limit: number): Output {
  const shown = rows.slice(0, limit);
  return {
    json: shown,
    get text() {
      return rowsTable(shown);
    },
    warning: `${counted(rows.length, 'row')} from ${counted(events, 'event')}.${rest(rows.length, limit)}`,
  };
}

export function historyReport({ history }: Trial, id: string, limit: number): Output {
  if (history.length === 0)
    throw new Error(`No event made a row with the id ${JSON.stringify(id)}.`);
  const shown = history.slice(0, limit);
  const earlier = new Map(shown.map((event, n) => [event, shown[n - 1]?.row ?? null]));
  return {
    json: shown,
    get text() {
      return tableOf<RowChange>(shown, {
        AT: ({ at }) => when(at),
        STREAM: 'stream',
        REVISION: 'revision',
        TYPE: 'type',
        CHANGE: (event) => changesBetween(earlier.get(event) ?? null, event.row),
      });
    },
    warning: `${counted(history.length, 'event')} changed the row.${rest(history.length, limit)}`,
  };
}

/** Both lists are in the order of their ids. */
export function differenceReport(
  before: readonly AnyRow[],
  after: readonly AnyRow[],
  limit: number,
): Output {
  const unmatched = new Map(before.map((row) => [row.id, row]));
  const added: AnyRow[] = [];
  const changed: { before: AnyRow; after: AnyRow }[] = [];
  for (const row of after) {
    const old = unmatched.get(row.id);
    unmatched.delete(row.id);
    if (!old) added.push(row);
    else if (!isDeepStrictEqual(old, row)) changed.push({ before: old, after: row });
  }
  const removed = [...unmatched.values()];
  const count = added.length + changed.length + removed.length;
  const line = (mark: string, old: AnyRow | null, row: AnyRow): string =>
    oneLine(`${mark} ${row.id}  ${changesBetween(old, row)}`);
  // Each kind of difference gets its share of the lines, so that none hides another.
  const kinds = [changed, added, removed].filter(({ length }) => length > 0).length;
  const first = <Item>(items: Item[]): Item[] => items.slice(0, Math.ceil(limit / kinds));
  const shown = { added: first(added), changed: first(changed), removed: first(removed) };
  const isWhole = Object.values(shown).flat().length === count;
  const counts = `${changed.length} changed, ${added.length} added, ${removed.length} removed`;
  return {
    json: shown,
    get text() {
      return count === 0
        ? 'No row has changed.'
        : [
            ...shown.changed.map((it) => line('~', it.before, it.after)),
            ...shown.added.map((row) => line('+', null, row)),
            ...shown.removed.map((row) => line('-', null, row)),
          ].join('\n');
    },
    warning: `${counted(after.length, 'row')}: ${counts}.${isWhole ? '' : ' --limit shows more.'}`,
  };
}

function rest(count: number, limit: number): string {
  return count > limit ? ` These are the first ${limit}, and --limit shows more.` : '';
}
