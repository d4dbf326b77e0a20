import { BACKWARDS, type RecordedEvent } from '@eventstore/db-client';
import { BEGINNING, type Envelope, type Position } from '../envelope';
import { PAGE_BYTES, PAGE_EVENTS, type Page } from '../event-store';
import type { ChunkStore } from './chunk-store';
import type { Connection } from './connection';
import { Misconfigured } from './diagnosis';
import type { LogFollower } from './log-follower';
import { envelopeOf, logPositionOf, positionOf, type Stored } from './records';
import type { Truncations } from './truncations';

/** A cursor says how far a reader of `$all` has looked. It also moves over foreign events. */
interface Cursor {
  position: Position;
}

/** These are our events in a stretch of `$all`. If they fill a page, more may follow. */
interface Stretch {
  readonly records: readonly Stored[];
  readonly reached: Position;
  readonly isFull: boolean;
}

/** Reads our events out of a server that also holds its own, and other applications'. */
export class LogReader {
  /** `head` is the last of our events up to `position`. */
  private known: { readonly position: Position; readonly head: Position };

  constructor(
    private readonly connection: Connection,
    private readonly isOurs: (record: RecordedEvent) => record is Stored,
    /** This is the position of the event that created the store. None of ours comes before it. */
    private readonly floor: Position,
    private readonly chunks: ChunkStore,
    private readonly truncations: Truncations,
    private readonly follower: LogFollower,
  ) {
    this.known = { position: floor, head: BEGINNING };
  }

  /** `from` is the server's number of the first event. */
  async *stream(name: string, from: number, limit: number): AsyncIterable<Page> {
    for (let left = limit, next = BigInt(from); left > 0;) {
      const page = new PageCollector<RecordedEvent>(left);
      await this.connection.readStream(
        name,
        { fromRevision: next, maxCount: page.capacity },
        (record) => page.add(record, this.isOurs(record) ? record.metadata.bytes : 0),
      );
      const records = page.items.filter(this.isOurs);
      if (records.length < page.items.length) throw foreignStream(name);
      const envelopes = await this.restore(records);
      if (envelopes.length > 0) yield envelopes;
      if (!page.isFull) return;
      left -= envelopes.length;
      next = (records.at(-1)?.revision ?? next) + 1n;
    }
  }

  async *all(cursor: Cursor, limit: number): AsyncIterable<Page> {
    for (let left = limit; left > 0;) {
      const recent = (await this.follower.recordsAfter(cursor.position))?.slice(0, left);
      const last = recent?.at(-1);
      const { records, reached, isFull } = recent
        ? { records: recent, reached: last ? positionOf(last) : cursor.position, isFull: false }
        : await this.pageAfter(cursor.position, left);
      const envelopes = await this.restore(records);
      cursor.position = reached;
      if (envelopes.length > 0) yield envelopes;
      if (!isFull) return;
      left -= envelopes.length;
    }
  }

  /** The end of `$all` is often not ours, and waiting for a projection to reach it would hang. */
  async head(): Promise<Position> {
    return (await this.follower.lastPosition()) ?? this.searchHead();
  }

  private async pageAfter(position: Position, limit: number): Promise<Stretch> {
    const page = new PageCollector<Stored>(limit);
    let reached = this.startFor(position);
    // The read begins at the position, not after it.
    await this.connection.readAll({ fromPosition: logPositionOf(reached) }, (record) => {
      if (positionOf(record) <= reached) return true;
      reached = positionOf(record);
      return !this.isOurs(record) || page.add(record, record.metadata.bytes);
    });
    if (page.items.length > 0) await this.truncations.refresh();
    const records = page.items.filter(({ metadata }) => !this.truncations.removed(metadata));
    return { records, reached, isFull: page.isFull };
  }

  private async searchHead(): Promise<Position> {
    const { known } = this;
    const last = await this.connection.lastOfAll();
    const end = positionOf(last);
    let head: Position | undefined;
    const visit = (record: RecordedEvent): boolean => {
      const position = positionOf(record);
      if (position <= known.position) head ??= known.head;
      else if (this.isOurs(record)) head ??= position;
      return head === undefined;
    };
    if (visit(last))
      await this.connection.readAll(
        { direction: BACKWARDS, fromPosition: logPositionOf(end) },
        visit,
      );
    head ??= known.head;
    if (end > this.known.position) this.known = { position: end, head };
    return head;
  }

  private startFor(position: Position): Position {
    const earliest = position >= this.known.head ? this.known.position : this.floor;
    return position > earliest ? position : earliest;
  }

  private async restore(records: readonly Stored[]): Promise<Envelope[]> {
    const envelopes = [];
    for (const record of records) {
      const data = await this.chunks.dataOf(record);
      if (data !== undefined) {
        envelopes.push(envelopeOf(record, data));
        continue;
      }
      // The event may have been truncated since it was read. Any other cause is damage.
      await this.truncations.refresh();
      if (!this.truncations.removed(record.metadata)) {
        throw new Error(
          `The data of ${record.metadata.stream}, revision ${record.metadata.revision}, is missing.`,
        );
      }
    }
    return envelopes;
  }
}

export function foreignStream(name: string): Error {
  return new Misconfigured(
    `The stream ${name} holds events of another application.`,
    'Give this log a stream prefix.',
  );
}

class PageCollector<Item> {
  readonly items: Item[] = [];
  readonly capacity: number;
  private bytes = 0;

  constructor(limit: number) {
    this.capacity = Math.min(limit, PAGE_EVENTS);
  }

  get isFull(): boolean {
    return this.items.length >= this.capacity || this.bytes >= PAGE_BYTES;
  }

  /** Returns false once there is no room for another item. */
  add(item: Item, bytes: number): boolean {
    this.items.push(item);
    this.bytes += bytes;
    return !this.isFull;
  }
}
