import { LRUCache } from 'lru-cache';
import { isTombstone } from '#libs/contracts/seals';
import { jsonBytes } from '#libs/platform/json';
import type { ChainedEvent } from './store/envelope';
import type { EventStore } from './store/event-store';

const MAX_STREAMS = 1024;
const MAX_BYTES = 32 * 1024 * 1024;

/** This holds several times the largest context of a model. */
export const MAX_HISTORY_BYTES = 8 * 1024 * 1024;
const ENVELOPE_BYTES = 512;

/** A history holds the events of one stream from the revision `from` on, without a gap. */
interface History {
  readonly from: number;
  readonly events: ChainedEvent[];
  readonly bytes: number;
}

/**
 * Keeps the later events of the streams whose history was asked for, so that a worker need not read
 * a conversation again for each step. A stored event never changes, so only an erasure outdates
 * them. They are kept as stored, and so hold no text of a memory that they refer to.
 */
export class Histories {
  private readonly kept = new LRUCache<string, History>({
    max: MAX_STREAMS,
    maxSize: MAX_BYTES,
    sizeCalculation: ({ bytes }) => bytes + ENVELOPE_BYTES,
  });

  /** A reader may come between a tombstone and its truncation, and must leave nothing here. */
  private readonly erased = new LRUCache<string, true>({ max: MAX_STREAMS });

  constructor(private readonly store: EventStore) {}

  /** Yields the events from the revision `from` up to, but without, the revision `end`. */
  async *between(
    stream: string,
    from: number,
    end: number,
  ): AsyncIterable<readonly ChainedEvent[]> {
    if (from >= end) return;
    let history = this.kept.get(stream);
    if (!history || from < history.from || from > history.from + history.events.length) {
      history = { from, events: [], bytes: 0 };
      if (!this.erased.has(stream)) this.kept.set(stream, history);
    }
    const known = history.events.slice(from - history.from, end - history.from);
    if (known.length > 0) yield known;
    const next = from + known.length;
    if (next >= end) return;
    for await (const page of this.store.read(stream, next, end - next)) {
      for (const event of page) this.add(event);
      yield page;
    }
  }

  /** Extends the event's history, if one is kept and the event is its next. */
  add(event: ChainedEvent): void {
    const history = this.kept.peek(event.stream);
    if (isTombstone(event)) {
      this.erased.set(event.stream, true);
      this.kept.delete(event.stream);
    } else if (history && event.revision === history.from + history.events.length) {
      history.events.push(event);
      const longer = { ...history, bytes: history.bytes + bytesOf(event) };
      this.kept.set(event.stream, longer.bytes > MAX_HISTORY_BYTES ? laterHalf(longer) : longer);
    }
  }
}

function laterHalf({ from, events, bytes }: History): History {
  let dropped = 0;
  for (const event of events) {
    if (bytes <= MAX_HISTORY_BYTES / 2) break;
    bytes -= bytesOf(event);
    dropped += 1;
  }
  return { from: from + dropped, events: events.slice(dropped), bytes };
}

function bytesOf({ data }: ChainedEvent): number {
  return ENVELOPE_BYTES + jsonBytes(data);
}
