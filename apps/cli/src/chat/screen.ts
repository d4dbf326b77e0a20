import { clearLine, createInterface, cursorTo, type Interface } from 'node:readline';
import { printable } from '../terminal';

/** Keeps incoming output from overwriting what the user is typing. */
export class Screen {
  readonly interactive = process.stdin.isTTY && process.stdout.isTTY;
  readonly input: Interface;
  private prompting = false;
  private midLine = false;

  constructor() {
    this.input = createInterface({
      input: process.stdin,
      output: process.stdout,
      terminal: this.interactive,
    });
    if (this.interactive) this.input.on('line', () => (this.prompting = false));
  }

  write(text: string): void {
    if (text === '') return;
    this.hidePrompt();
    process.stdout.write(printable(text));
    this.midLine = !text.endsWith('\n');
  }

  print(text: string): void {
    this.endLine();
    this.write(`${text}\n`);
  }

  endLine(): void {
    if (this.midLine) this.write('\n');
  }

  prompt(label: string): void {
    if (this.prompting && this.input.getPrompt() === label) return;
    this.endLine();
    this.hidePrompt();
    this.input.setPrompt(label);
    if (this.interactive) this.input.prompt(true);
    else process.stdout.write(label);
    this.prompting = true;
  }

  /** Shows a piped line after its prompt, as if it had been typed. */
  echo(line: string): void {
    this.prompting = false;
    this.write(`${line}\n`);
  }

  hidePrompt(): void {
    if (!this.prompting) return;
    this.prompting = false;
    if (this.interactive) {
      clearLine(process.stdout, 0);
      cursorTo(process.stdout, 0);
    } else {
      process.stdout.write('\n');
    }
  }

  /** Drops a half-typed line, which was meant for whatever was asked before. */
  discardTyping(): void {
    if (!this.interactive || this.input.line === '') return;
    this.input.write(null, { ctrl: true, name: 'e' });
    this.input.write(null, { ctrl: true, name: 'u' });
  }
}
