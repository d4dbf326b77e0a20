import { once } from 'node:events';

/** npm passes on the Ctrl-C that the terminal has already delivered, so one can arrive twice. */
const ECHO_MS = 1000;

/** The first SIGINT, SIGTERM or SIGHUP asks for an orderly end. Another Ctrl-C ends the process. */
export function interruption(): { signal: AbortSignal; interrupted: Promise<unknown> } {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      firstAt ??= Date.now();
      if (name === 'SIGINT' && Date.now() - firstAt > ECHO_MS) process.exit(130);
      controller.abort();
    });
  }
  if (process.env.npm_lifecycle_event === 'start' || process.env.npm_lifecycle_event === 'npx') {
    whenOrphaned(() => {
      controller.abort();
    });
  }
  return { signal: controller.signal, interrupted: once(controller.signal, 'abort') };
}

/** Exits after a while, in case something that hangs keeps the process alive. */
export function exitWithin(ms: number): NodeJS.Timeout {
  return setTimeout(() => process.exit(), ms).unref();
}

/** npm, or the shell that it puts in between, can be killed without passing anything on. */
function whenOrphaned(react: () => void): void {
  const parent = process.ppid;
  setInterval(() => {
    if (process.ppid !== parent) react();
  }, 250).unref();
}
