import {
  StreamNotFoundError,
  type RecordedEvent,
  type ResolvedEvent,
  type StreamingRead,
} from '@eventstore/db-client';

/** The server may stay silent for this long. The client itself would wait for ever. */
const SILENCE_MS = 5000;

export class Silence extends Error {}

/** Our own code failed in the middle of a read, which must not be mistaken for an outage. */
export class VisitorFailed extends Error {}

/** A visitor returns whether it wants more records. */
export type Visitor = (record: RecordedEvent) => boolean;

export function unlessSilent<T>(work: (heard: () => void) => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Silence(`it has sent nothing for ${SILENCE_MS / 1000} s`));
    }, SILENCE_MS);
    void work(() => timer.refresh())
      .then(resolve, reject)
      .finally(() => {
        clearTimeout(timer);
      });
  });
}

export async function consume(
  read: StreamingRead<ResolvedEvent>,
  maxCount: number | bigint | undefined,
  heard: () => void,
  visit: Visitor,
): Promise<void> {
  // The read can emit an error after the loop has ended, which would end the process.
  read.on('error', () => undefined);
  let left = Number(maxCount ?? Infinity);
  try {
    for await (const { event } of read) {
      heard();
      left -= 1;
      // A read that has all it asked for ends by itself, which is cheaper than cancelling it.
      if (event && !wantsMore(visit, event) && left > 0) break;
    }
  } catch (error) {
    if (!(error instanceof StreamNotFoundError)) throw error;
  } finally {
    if (!read.readableEnded) read.cancel().catch(() => undefined);
  }
}

function wantsMore(visit: Visitor, record: RecordedEvent): boolean {
  try {
    return visit(record);
  } catch (cause) {
    throw new VisitorFailed('A visitor failed.', { cause });
  }
}
