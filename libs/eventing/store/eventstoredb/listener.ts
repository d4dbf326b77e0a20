import { Background, abortScope, backoff, pause } from '#libs/platform/concurrency';
import type { Connection } from './connection';
import type { LogFollower } from './log-follower';

/** This matches every type but the server's own and those of our bookkeeping. */
const WAKING_TYPES = /^(?!\$|throughline\.)/;

const LONGEST_PAUSE_MS = 3000;

/** The log is busy while it grows by this many events in each span. */
const BUSY_EVENTS = 50;
const SPAN_MS = 250;
const BUSY_POLL_MS = 10;

/**
 * Wakes the feeds when any node has appended. A subscription does that at once, but it sends each
 * event a second time, so a timer takes its place while the log is busy.
 */
export class Listener {
  private readonly background = new Background(() => undefined);
  private failures = 0;

  constructor(
    private readonly connection: Connection,
    private readonly follower: LogFollower,
    private readonly notify: () => void,
  ) {
    this.background.repeat(async (signal) => {
      const began = performance.now();
      const isBusy = await this.subscribeWhileQuiet(signal);
      if (isBusy || performance.now() - began > LONGEST_PAUSE_MS) this.failures = 0;
      // While a lost subscription is not renewed, the feeds fall back on their own slow polling.
      if (isBusy) await this.pollWhileBusy(signal);
      else await pause(backoff(this.failures++, 100, LONGEST_PAUSE_MS), signal);
    });
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  /** Returns true once the log is busy, and false if the subscription has ended. */
  private async subscribeWhileQuiet(signal: AbortSignal): Promise<boolean> {
    const quiet = abortScope(signal);
    let [heard, since, isBusy] = [0, performance.now(), false];
    const hear = (): void => {
      this.notify();
      if (++heard % BUSY_EVENTS > 0) return;
      isBusy ||= performance.now() - since < SPAN_MS;
      since = performance.now();
      if (isBusy) quiet.end();
    };
    await this.connection.notifyOnEvents(WAKING_TYPES, hear, quiet.signal).finally(quiet.end);
    return isBusy;
  }

  private async pollWhileBusy(signal: AbortSignal): Promise<void> {
    let before;
    do {
      before = this.follower.recordsSeen;
      const end = performance.now() + SPAN_MS;
      while (performance.now() < end && !signal.aborted) {
        await pause(BUSY_POLL_MS, signal);
        this.notify();
      }
    } while (this.follower.recordsSeen - before >= BUSY_EVENTS);
  }
}
