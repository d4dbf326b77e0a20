// This script runs as its own process. It runs one command line, and kills it when the daemon's
// channel closes. The operating system closes that channel however the daemon dies.
import { spawn } from 'node:child_process';
import { killTree } from './kill-tree';

export interface Job {
  readonly command: string;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

export interface Exit {
  readonly exitCode: number | null;
  readonly signal: NodeJS.Signals | null;
}

/** The daemon sends the job, and later `release` if the command's background processes may stay. */
export type Request = Job | 'release';
export type Report =
  { readonly pid: number } | { readonly exit: Exit } | { readonly error: string };

// A command that kills every "node" would otherwise take this process along with the daemon.
process.title = 'throughline-shell';

process.on('message', (request: Request) => {
  if (request === 'release') process.exit();
  else run(request);
});

function run({ command, cwd, env }: Job): void {
  const shell = spawn(command, {
    cwd,
    env,
    shell: true,
    stdio: ['ignore', 'inherit', 'inherit'],
    // That gives it a process group of its own. On Windows, it would take away its console.
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
  shell.on('error', ({ message }) => {
    report({ error: message });
  });
  shell.on('exit', (exitCode, signal) => {
    report({ exit: { exitCode, signal } });
  });
  const { pid } = shell;
  if (pid === undefined) return;
  report({ pid });
  process.on('disconnect', () => void killTree(pid).then(() => process.exit()));
}

/** The callback swallows the error of a closed channel, which would otherwise end this process. */
function report(message: Report): void {
  process.send?.(message, undefined, undefined, () => undefined);
}
