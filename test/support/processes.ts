import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { trustedCertificate } from './certificate';
import { cleanUp } from './cleanup';
import { HostedCommand, SHORT_LIVED } from './hosted-command';
import { scratchFolder } from './scratch';
import { until } from './until';

export const ROOT = path.resolve(__dirname, '../..');
export const BIN = path.join(ROOT, 'dist/apps/cli/src/main.js');

/** With none of the developer's own settings. */
export function commandLine(args, env, script = BIN) {
  const base = {
    PATH: process.env.PATH,
    HOME: process.env.TEST_SCRATCH,
    NODE_EXTRA_CA_CERTS: trustedCertificate().certFile,
    THROUGHLINE_DATA_DIR: scratchFolder(),
  };
  return {
    command: process.execPath,
    args: [...(args[0] === 'serve' ? [] : SHORT_LIVED), script, ...args],
    env: { ...base, ...env },
  };
}

function launch({ command, args, env }, cwd = undefined) {
  return spawn(command, args, { cwd, env });
}

/** `script` gives it a terminal, and copies both of its outputs to standard output. */
function inTerminal({ command, args, env }) {
  const line = [command, ...args].map((word) => `'${word}'`).join(' ');
  return { command: 'script', args: ['-qec', `exec ${line}`, '/dev/null'], env };
}

/** A command gets a new process only if it reads its input, or sets what Node reads at its start. */
function start(args, env, { cwd, script = BIN, hasTerminal, hasInput }) {
  const line = commandLine(args, env, script);
  const readsInput = hasInput || ['chat', 'mcp'].includes(args[0]);
  const configuresNode = Object.keys(env).some((name) => name.startsWith('NODE_'));
  if (script === BIN && !hasTerminal && !readsInput && !configuresNode)
    return new HostedCommand(args, line.env, cwd);
  const child = launch(hasTerminal ? inTerminal(line) : line, cwd);
  for (const output of [child.stdout, child.stderr]) output.setEncoding('utf8');
  child.stdin.on('error', () => undefined);
  return child;
}

/** The built `throughline` command as a real process. */
export class Throughline {
  stdout = '';
  stderr = '';
  code = undefined;

  constructor(args, env = {}, { atEnd = cleanUp.add, ...options } = {}) {
    this.child = start(args, env, options);
    this.child.stdout.on('data', (text) => (this.stdout += text));
    this.child.stderr.on('data', (text) => (this.stderr += text));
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
export function run(args, env = {}, input = undefined) {
  const command = new Throughline(args, env, { hasInput: input !== undefined });
  command.child.stdin?.end(input);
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
