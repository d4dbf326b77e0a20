import { Injectable } from '@nestjs/common';
import {
  BEGINNING,
  EventStore,
  PAGE_EVENTS,
  collect,
  type Envelope,
  type Position,
} from '#libs/eventing';
import { keepsEverything, passes, type Filter } from './filter';
import { EventIndex, type EventAddress, type Involvement } from './ports';

/** This many events are fetched at once, which bounds the memory that large ones take. */
const EVENTS_PER_FETCH = 64;

/** While at least this share of the events match, reading the log is cheaper than fetching them. */
const DENSE = 1 / 8;

/** A batch may be empty, so that its reader can stop during a long search. */
type Batches = AsyncIterable<readonly Envelope[]>;

/** Finds events by the index, and reads them from the log. So an erased event is never returned. */
@Injectable()
export class LogSearch {
  constructor(
    private readonly store: EventStore,
    private readonly index: EventIndex,
  ) {}

  /**
   * Yields the matches in commit order, up to the present or for as long as `following` lasts. What
   * the index does not hold yet is read from the log, so an index that is behind only costs time.
   */
  async *after(filter: Filter, start: Position, following?: AbortSignal): Batches {
    const passing = (page: readonly Envelope[]): Envelope[] =>
      page.filter((event) => passes(filter, event));
    let position = start;
    while (!keepsEverything(filter)) {
      const { addresses, reach } = await this.index.after(filter, position, PAGE_EVENTS);
      yield* this.fetch(addresses);
      const last = addresses[PAGE_EVENTS - 1];
      if (!last) {
        if (reach > position) position = reach;
        break;
      }
      position = last.position;
      for await (const page of this.store.readAll(position)) {
        const matches = passing(page);
        yield matches;
        position = page.at(-1)?.position ?? position;
        if (matches.length < page.length * DENSE) break;
      }
    }
    const rest = following
      ? this.store.subscribe(position, following)
      : this.store.readAll(position);
    for await (const page of rest) yield passing(page);
  }

  /** Yields the newest matches first. The log cannot be read backwards, so this waits for the index. */
  before(filter: Filter, start: Position | undefined): Batches {
    return this.fetchAll((last) => this.index.before(filter, last ?? start, PAGE_EVENTS));
  }

  causedBy(involvement: Involvement, start = BEGINNING): Batches {
    return this.fetchAll((last) => this.index.causedBy(involvement, last ?? start, PAGE_EVENTS));
  }

  private async *fetchAll(beyond: (last?: Position) => Promise<EventAddress[]>): Batches {
    let last: Position | undefined;
    do {
      const addresses = await beyond(last);
      yield* this.fetch(addresses);
      last = addresses[PAGE_EVENTS - 1]?.position;
    } while (last !== undefined);
  }

  private async *fetch(addresses: readonly EventAddress[]): Batches {
    for (let n = 0; n < addresses.length; n += EVENTS_PER_FETCH) {
      const wanted = addresses.slice(n, n + EVENTS_PER_FETCH);
      const reads = rangesOf(wanted).map(({ stream, from, count }) =>
        collect(this.store.read(stream, from, count)),
      );
      const events = new Map((await Promise.all(reads)).flat().map((it) => [it.position, it]));
      yield wanted.flatMap(({ position }) => events.get(position) ?? []);
    }
  }
}

interface Range {
  readonly stream: string;
  readonly from: number;
  count: number;
}

/** Joins the neighbours within each stream, so that one read fetches them all. */
function rangesOf(addresses: readonly EventAddress[]): Range[] {
  const ranges: Range[] = [];
  for (const { stream, revision } of addresses.toSorted((a, b) => a.revision - b.revision)) {
    const open = ranges.find((it) => it.stream === stream && it.from + it.count === revision);
    if (open) open.count += 1;
    else ranges.push({ stream, from: revision, count: 1 });
  }
  return ranges;
}
