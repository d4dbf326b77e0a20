import { setTimeout } from 'node:timers/promises';

/** Waits, and ends early without an error when the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}

/** An exponential delay for the given attempt (from 0), jittered so that rivals drift apart. */
export function backoff(attempt: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** attempt) * (0.5 + Math.random() / 2);
}

/** Waits for the work, but no longer than `ms`. The work itself goes on. */
export async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, pause(ms, done.signal)]).finally(() => {
    done.abort();
  });
}
