import Table from 'cli-table3';
import { oneLine } from './terminal';

/** A command prints `json` if it was given --json, and `text` otherwise. */
export interface Output {
  readonly json: unknown;
  readonly text: string;
  /** This follows on standard error. */
  readonly warning?: string;
  readonly exitCode?: number;
}

export interface JsonOption {
  readonly json?: boolean;
}

type Cell = string | number | null | undefined;
type CellField<Item> = { [Key in keyof Item]: Item[Key] extends Cell ? Key : never }[keyof Item];

/** Each heading maps to a field of the item, or to a function that makes the cell. */
export type Columns<Item> = Readonly<Record<string, CellField<Item> | ((item: Item) => Cell)>>;

const BORDERS = [
  ...['top', 'top-mid', 'top-left', 'top-right'],
  ...['bottom', 'bottom-mid', 'bottom-left', 'bottom-right'],
  ...['left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid'],
];

export function listing<Item>(
  items: readonly Item[],
  whenEmpty: string,
  columns: Columns<Item>,
): Output {
  return { json: items, text: items.length === 0 ? whenEmpty : tableOf(items, columns) };
}

export function tableOf<Item>(items: readonly Item[], columns: Columns<Item>): string {
  const table = new Table({
    head: Object.keys(columns),
    chars: { ...Object.fromEntries(BORDERS.map((border) => [border, ''])), middle: '  ' },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  for (const item of items) {
    const cells = Object.values(columns).map((column) =>
      typeof column === 'function' ? column(item) : (item[column] as Cell),
    );
    table.push(cells.map((cell) => oneLine(String(cell ?? ''))));
  }
  return table.toString().replace(/ +$/gm, '');
}

export type SheetRow = readonly [label: string, text: string | undefined];

/** Formats labels and texts as aligned lines, and leaves out a row whose text is undefined. */
export function sheetOf(rows: readonly SheetRow[]): string {
  const width = Math.max(...rows.map(([label]) => label.length)) + 2;
  return rows
    .flatMap(([label, text]) => (text === undefined ? [] : label.padEnd(width) + oneLine(text)))
    .join('\n');
}

export function lines(...all: readonly (string | false | null | undefined)[]): string {
  return all.filter(Boolean).join('\n');
}
