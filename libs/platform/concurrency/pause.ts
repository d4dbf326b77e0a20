import { abortScope } from './abort-scope';
import { Wakeup } from './wakeup';

/** Waits, and ends early without an error when the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Wakeup().wait(0, ms, signal);
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Wakeup().wait(0, undefined, signal);
}

/** Returns an exponential delay for an attempt counted from 0. Jitter spreads out competing retries. */
export function backoff(attempt: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** attempt) * (0.5 + Math.random() / 2);
}

/** Reads a `Retry-After` header, which holds either seconds or a date. */
export function retryAfterMs(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  return [Number(header) * 1000, Date.parse(header) - Date.now()].find(Number.isFinite);
}

/** Waits for the work for at most `ms`. Returns false if the time ran out, and the work goes on. */
export function atMost(ms: number, work: Promise<unknown>): Promise<boolean> {
  const { signal, end } = abortScope();
  return Promise.race([work.then(() => true), pause(ms, signal).then(() => false)]).finally(end);
}

/** A timer can fire a little early, and must not then wait for the same tick again. */
const EARLY_MS = 10;

/**
 * Returns the time until the next multiple of the period. Polls that wait this long wake together,
 * which costs an idle process far less than waking for each of them.
 */
export function untilBeat(periodMs: number, now = performance.now()): number {
  return periodMs + EARLY_MS - ((now + EARLY_MS) % periodMs);
}
