import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { cleanUp } from './cleanup';
import { scratchFolder } from './scratch';
import { until } from './until';

export const ROOT = path.resolve(__dirname, '../..');
export const BIN = path.join(ROOT, 'dist/apps/cli/src/main.js');

/** Most commands under test end before V8's optimiser has paid off. */
const SHORT_LIVED = ['--no-opt', '--liftoff-only'];

/** With none of the developer's own settings. */
export function commandLine(args, env, script = BIN) {
  const base = {
    PATH: process.env.PATH,
    HOME: process.env.TEST_SCRATCH,
    THROUGHLINE_DATA_DIR: scratchFolder(),
  };
  return {
    command: process.execPath,
    args: [...(script === BIN ? SHORT_LIVED : []), '--min-semi-space-size=16', script, ...args],
    env: { ...base, ...env },
  };
}

export function launch({ command, args, env }, cwd = undefined) {
  return spawn(command, args, { cwd, env });
}

/** `script` gives it a terminal, and copies both of its outputs to standard output. */
function inTerminal({ command, args, env }) {
  const line = [command, ...args].map((word) => `'${word}'`).join(' ');
  return { command: 'script', args: ['-qec', `exec ${line}`, '/dev/null'], env };
}

/** The built `throughline` command as a real process. */
export class Throughline {
  stdout = '';
  stderr = '';
  code = undefined;

  constructor(
    args,
    env = {},
    {
      cwd = undefined,
      script = BIN,
      hasTerminal = false,
      child = undefined,
      atEnd = cleanUp.add,
    } = {},
  ) {
    const plain = commandLine(args, env, script);
    this.child = child ?? launch(hasTerminal ? inTerminal(plain) : plain, cwd);
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.stdin.on('error', () => undefined);
    this.child.on('close', (code, signal) => (this.code = code ?? signal));
    atEnd(() => this.stop());
  }

  /** Waits until standard output matches, and returns the match. */
  prints(pattern) {
    return until(
      () => {
        const match = pattern.exec(this.stdout);
        if (!match && this.code !== undefined)
          throw new Error(`It ended with ${this.code}: ${this.output}`);
        return match;
      },
      () => `${pattern} in: ${this.output}`,
    );
  }

  type(line) {
    this.child.stdin.write(`${line}\n`);
  }

  async ended() {
    await until(
      () => this.code !== undefined,
      () => `the end of: ${this.output}`,
    );
    return this;
  }

  stop(signal = 'SIGTERM') {
    this.child.kill('SIGCONT');
    this.child.kill(signal);
    return this.ended();
  }

  get output() {
    return `${this.stdout}\n${this.stderr}`.slice(-4000);
  }
}

/** Runs a command to its end. */
export function run(args, env = {}, input = '') {
  const command = new Throughline(args, env);
  command.child.stdin.end(input);
  return command.ended();
}

/** A process that has ended but was not reaped, as in a container without an init, is not. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Runs the command line on a pseudo-terminal, for what it does only when a person is there. */
export function spawnOnTerminal(words, settings) {
  return launch(inTerminal(commandLine(words, settings)));
}
