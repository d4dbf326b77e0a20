import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { CallContext, LocalTool } from '#libs/client';
import { atMost } from '#libs/concurrency';
import type { Json } from '#libs/json';
import { VARIABLES } from '#libs/settings';

/** Of each end of each stream. At six bytes of JSON for the worst character, all four fit the limit. */
const KEPT_LENGTH = 40_000;
const LINGER_MS = 1000;

export function shellTool(cwd: string, variables: NodeJS.ProcessEnv): LocalTool {
  const ours: readonly string[] = VARIABLES;
  const env = Object.fromEntries(
    Object.entries(variables).filter(([name]) => !ours.includes(name)),
  );
  return {
    offer: {
      name: 'shell',
      effect: 'execute',
      description: `Run a command line with ${process.platform === 'win32' ? 'cmd.exe' : '/bin/sh'}, without input. Answers its exit code and output.`,
      inputSchema: {
        type: 'object',
        properties: { command: { type: 'string', minLength: 1 } },
        required: ['command'],
        additionalProperties: false,
      },
    },
    run: (args, context) => runCommand(args.command as string, { cwd, env }, context),
  };
}

async function runCommand(
  command: string,
  place: { cwd: string; env: NodeJS.ProcessEnv },
  { signal, progress }: CallContext,
): Promise<Json> {
  signal.throwIfAborted();
  if (command.includes('\0') || !command.isWellFormed())
    throw new Error('A command cannot hold a NUL character or a lone surrogate.');
  // A process group of its own, so that an abort also reaches whatever the command has started.
  const child = spawn(command, {
    ...place,
    shell: true,
    detached: process.platform !== 'win32',
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
  });
  const [stdout, stderr] = [capture(child.stdout, progress), capture(child.stderr, progress)];
  const closed = new Promise((resolve) => child.on('close', resolve));
  try {
    await once(child, 'exit', { signal });
    // What it has left running in the background may hold the pipes open.
    await atMost(LINGER_MS, closed);
    return {
      exitCode: child.exitCode,
      signal: child.signalCode,
      stdout: stdout(),
      stderr: stderr(),
    };
  } finally {
    if (signal.aborted) {
      signalGroup(child, 'SIGTERM');
      await atMost(LINGER_MS, closed);
      signalGroup(child, 'SIGKILL');
    }
    child.stdout.destroy();
    child.stderr.destroy();
  }
}

/** Keeps a stream's start and end, where commands say what matters, and marks what lay between. */
function capture(stream: Readable, progress: (text: string) => void): () => string {
  let text = '';
  let dropped = 0;
  stream.setEncoding('utf8').on('data', (more: string) => {
    text += more;
    const excess = text.length - 2 * KEPT_LENGTH;
    if (excess > 0) {
      dropped += excess;
      text = text.slice(0, KEPT_LENGTH) + text.slice(-KEPT_LENGTH);
    }
    const line = more
      .trimEnd()
      .slice(-1000)
      .split(/[\r\n]/)
      .at(-1);
    if (line) progress(line);
  });
  return () =>
    dropped === 0
      ? text
      : `${text.slice(0, KEPT_LENGTH)}\n… [${dropped} characters cut] …\n${text.slice(KEPT_LENGTH)}`;
}

function signalGroup({ pid }: ChildProcess, name: NodeJS.Signals): void {
  try {
    if (pid) process.kill(process.platform === 'win32' ? pid : -pid, name);
  } catch {
    // It has ended by itself.
  }
}
