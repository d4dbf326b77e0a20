import Table from 'cli-table3';

/** How the user calls us: in a checkout, through npm. */
export const PROGRAM = process.env.npm_command ? 'npx throughline' : 'throughline';

/** Control characters but tab and newline, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

/** Other people's text must not be able to move the cursor, or repaint what an approval shows. */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n').replaceAll('\t', ' ');
}

/** Indents all lines but the first, so that none can pass for a line of ours. */
export function indented(text: string): string {
  return text.replaceAll('\n', '\n  ');
}

export function say(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** For remarks to a person, which must not end up in a script's input. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

export interface OutputOptions {
  readonly json?: boolean;
}

/** `value` for scripts, `text` for people. Escaping leaves JSON valid, and its value the same. */
export function show({ json }: OutputOptions, value: unknown, text: string): void {
  say(json ? JSON.stringify(value, null, 2) : text);
}

export function showTable<Item>(
  options: OutputOptions,
  items: readonly Item[],
  whenEmpty: string,
  columns: Readonly<Record<string, (item: Item) => string>>,
): void {
  show(options, items, items.length === 0 ? whenEmpty : tableOf(items, columns));
}

export function tableOf<Item>(
  items: readonly Item[],
  columns: Readonly<Record<string, (item: Item) => string>>,
): string {
  const edges = ['top', 'bottom'].flatMap((edge) => [
    edge,
    `${edge}-mid`,
    `${edge}-left`,
    `${edge}-right`,
  ]);
  const lines = [...edges, 'left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid'];
  const table = new Table({
    head: Object.keys(columns),
    chars: { ...Object.fromEntries(lines.map((line) => [line, ''])), middle: '  ' },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  for (const item of items) table.push(Object.values(columns).map((cell) => oneLine(cell(item))));
  return table.toString().replace(/ +$/gm, '');
}

/** In local time, to the minute. */
export function when(instant: string | null): string {
  return instant
    ? new Date(instant).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' })
    : '';
}
