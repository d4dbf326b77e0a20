import { Background, backoff, pause } from '#libs/platform/concurrency';
import type { Connection } from './connection';

/** This matches every type but the server's own and those of our bookkeeping. */
const WAKING_TYPES = /^(?!\$|throughline\.)/;

const LONGEST_PAUSE_MS = 3000;

/** The client never subscribes again by itself. While no subscription lasts, the feed polls. */
export function listen(connection: Connection, notify: () => void): Background {
  const listening = new Background(() => undefined);
  let failures = 0;
  listening.repeat(async (signal) => {
    const began = Date.now();
    await connection.notifyOnEvents(WAKING_TYPES, notify, signal);
    if (Date.now() - began > LONGEST_PAUSE_MS) failures = 0;
    await pause(backoff(failures++, 100, LONGEST_PAUSE_MS), signal);
  });
  return listening;
}
