import { jsonBytes } from '#libs/platform/json';
import type { ChainedEvent } from './envelope';

/** One append may hold this many bytes, counting the JSON of each event's `data`. */
export const MAX_APPEND_BYTES = 16 * 1024 * 1024;
export const MAX_APPEND_EVENTS = 1000;

export class AppendTooLarge extends Error {}

export interface Append {
  readonly stream: string;
  readonly expectedRevision: number | null;
  readonly events: readonly {
    readonly event: ChainedEvent;
    readonly json: string;
    readonly bytes: number;
  }[];
  readonly last: ChainedEvent;
  readonly bytes: number;
}

export function prepareAppend(
  events: readonly ChainedEvent[],
  expectedRevision: number | null,
): Append {
  const [first] = events;
  const last = events.at(-1);
  if (!first || !last) throw new RangeError('An append needs at least one event.');

  const { stream } = first;
  const start = expectedRevision === null ? first.revision : expectedRevision + 1;
  if (events.some((event, index) => event.stream !== stream || event.revision !== start + index)) {
    throw new RangeError('An append holds the next revisions of one stream, in order.');
  }

  const serialized = events.map((event) => {
    const json = JSON.stringify(event.data);
    return { event, json, bytes: Buffer.byteLength(json) };
  });
  const bytes = serialized.reduce((sum, entry) => sum + entry.bytes, 0);
  if (bytes > MAX_APPEND_BYTES || events.length > MAX_APPEND_EVENTS) {
    throw new AppendTooLarge(
      `One write may hold ${MAX_APPEND_EVENTS} events and ${MAX_APPEND_BYTES} bytes; ` +
        `this one has ${events.length} and ${bytes}.`,
    );
  }
  return { stream, expectedRevision, events: serialized, last, bytes };
}

/** Groups neighbouring events of one stream, without changing the order of the log. */
export function appendsIn(page: readonly ChainedEvent[]): [ChainedEvent, ...ChainedEvent[]][] {
  const appends: [ChainedEvent, ...ChainedEvent[]][] = [];
  let bytes = 0;
  for (const event of page) {
    const append = appends.at(-1);
    const size = jsonBytes(event.data);
    const fits =
      append?.[0].stream === event.stream &&
      append.length < MAX_APPEND_EVENTS &&
      bytes + size <= MAX_APPEND_BYTES;
    if (fits) append.push(event);
    else appends.push([event]);
    bytes = fits ? bytes + size : size;
  }
  return appends;
}
