import { SourceMap, type SourceMapPayload } from 'node:module';
import { Script, createContext } from 'node:vm';
import { Mistake, type Supervisor } from '#libs/eventing/projections/pure';
import { codeOf, messageOf } from '#libs/platform/logging';
import { sourceName } from './bundler';

/** This is shorter than a lease, so a node keeps its work while a projection hangs. */
const LONGEST_MS = 3000;

/** Node can interrupt only code that it runs through a script. */
const CALL = new Script('work()');
const context = createContext();

/** Runs a bundle's code under a time limit, and traces its errors to the user's files. */
export class SourceSupervisor implements Supervisor {
  /** Stack traces name the bundle like this. */
  readonly scriptName: string;
  private readonly map: SourceMap;
  private stray: Error | undefined;

  constructor(
    private readonly name: string,
    private readonly code: string,
    map: string,
  ) {
    this.scriptName = `${name} (compiled)`;
    this.map = new SourceMap(JSON.parse(map) as SourceMapPayload);
  }

  run(work: () => void): void {
    if (this.stray) throw this.stray;
    context.work = work;
    CALL.runInContext(context, { timeout: LONGEST_MS, displayErrors: false });
  }

  /** Takes an uncaught error if this code threw it. Every later run then fails with that error. */
  claim(error: unknown): boolean {
    const isOwn = error instanceof Error && this.thrownAt(error) !== undefined;
    if (isOwn) this.stray ??= error;
    return isOwn;
  }

  explain(error: unknown, suspects: readonly unknown[]): string {
    const message =
      codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
        ? `The code did not return within ${LONGEST_MS / 1000} s.`
        : messageOf(error);
    const word = error instanceof Mistake ? error.word : undefined;
    const place = this.thrownAt(error) ?? this.writtenAt(suspects, word) ?? this.name;
    return `${place}: ${message}`;
  }

  /** Finds the innermost frame of the user's own files, and failing that of a package that they import. */
  private thrownAt(error: unknown): string | undefined {
    const stack = error instanceof Error ? (error.stack ?? '') : '';
    const places = stack
      .split(`${this.scriptName}:`)
      .slice(1)
      .flatMap((rest) => {
        const [, line, column] = /^(\d+):(\d+)/.exec(rest) ?? [];
        return (line && this.placeOf(Number(line) - 1, Number(column) - 1)) || [];
      });
    return places.find((place) => !place.includes('node_modules')) ?? places[0];
  }

  /** Without a function to suspect, the fault lies in the definition, which begins at the table. */
  private writtenAt(suspects: readonly unknown[], word: string | undefined): string | undefined {
    const { code } = this;
    const text = suspects
      .filter((it) => typeof it === 'function')
      .map(String)
      .find((it) => code.includes(it));
    const start = text === undefined ? code.search(/new [\w$.]*Table\(/) : code.indexOf(text);
    if (start < 0) return undefined;
    const within = text ?? code.slice(start);
    const field = /^\w+$/.test(word ?? '') ? RegExp(`(?<=[{,])${word ?? ''}[:,}(]`) : undefined;
    const before = code.slice(0, start + Math.max(0, field ? within.search(field) : 0)).split('\n');
    return this.placeOf(before.length - 1, before.at(-1)?.length ?? 0);
  }

  private placeOf(line: number, column: number): string | undefined {
    const entry = this.map.findEntry(line, column);
    if (!('originalSource' in entry)) return undefined;
    const source = sourceName(this.name, decodeURIComponent(entry.originalSource));
    return `${source}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  }
}
