import { printable } from '#libs/contracts/vocabulary';
import { messageOf } from '#libs/platform/logging';

export { printable, shortened } from '#libs/contracts/vocabulary';

/** Messages name the program as the user called it, which in a checkout is through npm. */
export const PROGRAM = process.env.npm_command ? 'npx throughline' : 'throughline';

export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n').replaceAll('\t', ' ');
}

/** Indents all lines but the first, so that none can pass for a line of ours. */
export function indented(text: string): string {
  return text.replaceAll('\n', '\n  ');
}

export function when(instant: string | null): string {
  return instant
    ? new Date(instant).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' })
    : '';
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function say(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Writes to standard error, so that a remark to a person does not end up in a script's input. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Reports an error or a warning on one line, so that it cannot pass for several. */
export function complain(problem: unknown): void {
  remark(oneLine(messageOf(problem)));
}

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Asks a question of yes or no. The end of the input counts as no. */
export async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import('node:readline');
  const { stdin: input, stderr: output } = process;
  const terminal = createInterface({ input, output, prompt: `${question} [y/N] ` });
  terminal.prompt();
  try {
    for await (const answer of terminal) return /^y(es)?$/i.test(answer.trim());
    return false;
  } finally {
    terminal.close();
  }
}
