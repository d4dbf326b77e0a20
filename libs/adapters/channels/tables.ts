import type { Span } from './spans';

/** A phone wraps a wider line of code, which would tear the columns apart. */
const MAX_WIDTH = 48;

/** A narrow table becomes columns in a code block, and a wide one a paragraph for each row. */
export function layOutTable([head = [], ...rows]: readonly (readonly string[])[]): Span[] {
  const widths = head.map((title, n) =>
    rows.reduce((width, row) => Math.max(width, row[n]?.length ?? 0), title.length),
  );
  const lineOf = (cells: readonly string[]): string =>
    cells
      .map((cell, n) => cell.padEnd(widths[n] ?? 0))
      .join('  ')
      .trimEnd();
  const rule = widths.map((width) => '-'.repeat(width));
  if (lineOf(rule).length <= MAX_WIDTH || rows.length === 0)
    return [{ text: [head, rule, ...rows].map(lineOf).join('\n'), block: 'pre' }];
  return rows.flatMap((row, r) =>
    row.flatMap((cell, n) => {
      const gap = n > 0 ? '\n' : r > 0 ? '\n\n' : '';
      const title = head[n] ? `${head[n]}: ` : '';
      return [{ text: gap }, { text: title + cell, bold: n === 0 }];
    }),
  );
}
