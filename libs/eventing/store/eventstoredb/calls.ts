import { convertToCommandError, type EventStoreDBClient } from '@eventstore/db-client';
import { cancel, startRead } from './client';
import { readRequest, recordIn, type LogRecord, type Range } from './messages';

/** The server may stay silent for this long. The client itself would wait for ever. */
const SILENCE_MS = 5000;

export class Silence extends Error {}

/** Our own code failed in the middle of a read, which must not be mistaken for an outage. */
export class VisitorFailed extends Error {}

/** A visitor returns whether it wants more records. */
export type Visitor = (record: LogRecord) => boolean;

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

export function read(
  client: EventStoreDBClient,
  range: Range,
  heard: () => void,
  visit: Visitor,
): Promise<void> {
  let left = range.maxCount ?? Infinity;
  return new Promise((resolve, reject) => {
    startRead(client, readRequest(range), (call) => {
      const take = (response: Buffer): void => {
        heard();
        left -= 1;
        try {
          const record = recordIn(response);
          if (!record || visit(record)) return;
          resolve();
        } catch (cause) {
          reject(new VisitorFailed('A visitor failed.', { cause }));
        }
        call.off('data', take).resume();
        // A read that has all it asked for ends by itself, which is cheaper than cancelling it.
        if (left > 0) cancel(call);
      };
      call.on('data', take).on('end', resolve);
      call.on('error', (error) => {
        reject(convertToCommandError(error));
      });
    }).catch(reject);
  });
}
