import type { RecordedEvent } from '@eventstore/db-client';
import { LRUCache } from 'lru-cache';
import { jsonBytes } from '#libs/platform/json';
import { BEGINNING, type Position } from '../envelope';
import { GroupQueue, type Waiting } from '../group-queue';
import type { Connection } from './connection';
import { logPositionOf, positionOf, type Stored } from './records';

/** The follower reads at most this much at a time, and keeps at most this much. */
const RECENT_RECORDS = 500;
const RECENT_BYTES = 2 * 1024 * 1024;

const TRACKED_STREAMS = 20_000;

/** A stream ends at this revision, or does not exist. A symbol stands for a read under way. */
type Tip = { readonly revision: number | null } | symbol;

/**
 * Follows the end of `$all` on demand. The server has no call that reads several streams, but
 * `$all` shows every stream that has moved, so one read of it answers all who ask at that time.
 * Nobody joins a read that is already in flight, so each answer includes every earlier append.
 */
export class LogFollower extends GroupQueue<void, void> {
  recordsSeen = 0;
  /** All that the follower knows is true at this position, which is unknown until a read succeeds. */
  private position: Position | undefined;
  private head: Position | undefined;
  private readonly tips = new LRUCache<string, Tip>({ max: TRACKED_STREAMS });
  /** This holds every event of ours after `after`, and none of them has been truncated. */
  private recent = { after: BEGINNING, records: [] as Stored[], bytes: 0 };

  constructor(
    private readonly connection: Connection,
    private readonly isOurs: (record: RecordedEvent) => record is Stored,
    private readonly truncationsStream: string,
  ) {
    super();
  }

  /** Returns the revision at which a stream ends. `ask` reads that from the stream itself. */
  async revisionOf(name: string, ask: () => Promise<number | null>): Promise<number | null> {
    if (typeof this.tips.get(name) === 'object') await this.submit();
    const tip = this.tips.get(name) ?? Symbol();
    if (typeof tip === 'object') return tip.revision;

    this.tips.set(name, tip);
    const revision = await ask();
    // If the symbol is gone, the follower has seen a later event, or has skipped some.
    if (this.tips.peek(name) === tip) this.tips.set(name, { revision });
    return revision;
  }

  /** Returns the position of our last event, unless the follower has skipped it. */
  async lastPosition(): Promise<Position | undefined> {
    await this.submit();
    return this.head;
  }

  /** Returns all of our events after a position, unless the follower does not hold them all. */
  async recordsAfter(position: Position): Promise<Stored[] | undefined> {
    if (position < this.recent.after) return undefined;
    await this.submit();
    const { after, records } = this.recent;
    if (position < after) return undefined;
    return records.slice(records.findLastIndex((record) => positionOf(record) <= position) + 1);
  }

  protected takeGroup(): Waiting<void, void>[] {
    return this.waiting.splice(0);
  }

  protected async send(group: readonly Waiting<void, void>[]): Promise<void> {
    const from = this.position;
    // A position that the server no longer knows must not fail every later read too.
    this.position = undefined;
    const records = from === undefined ? undefined : await this.readAfter(from);
    if (records) {
      this.position = from;
      for (const record of records) this.take(record);
    } else {
      await this.skipToEnd();
    }
    for (const { resolve } of group) resolve();
  }

  /** Returns undefined if the end is too far away, since all checks wait for this read. */
  private async readAfter(position: Position): Promise<RecordedEvent[] | undefined> {
    const records: RecordedEvent[] = [];
    let [reached, bytes] = [position, 0];
    const isNear = (): boolean => records.length < RECENT_RECORDS && bytes < RECENT_BYTES;
    // The read begins at the position, not after it.
    const options = { fromPosition: logPositionOf(position), maxCount: RECENT_RECORDS + 1 };
    await this.connection.readAll(options, (record) => {
      if (positionOf(record) <= reached) return true;
      reached = positionOf(record);
      records.push(record);
      bytes += this.sizeOf(record);
      return isNear();
    });
    return isNear() ? records : undefined;
  }

  private async skipToEnd(): Promise<void> {
    const last = await this.connection.lastOfAll();
    this.tips.clear();
    this.head = undefined;
    this.take(last);
    this.forgetRecent(positionOf(last));
  }

  private take(record: RecordedEvent): void {
    this.recordsSeen += 1;
    this.position = positionOf(record);
    if (record.streamId === this.truncationsStream) this.forgetRecent(this.position);
    if (!this.isOurs(record)) {
      this.tips.delete(record.streamId);
      return;
    }
    this.head = this.position;
    this.tips.set(record.streamId, { revision: record.metadata.revision });
    this.keep(record);
  }

  private keep(record: Stored): void {
    const { recent } = this;
    recent.records.push(record);
    recent.bytes += record.metadata.bytes;
    while (recent.records.length > RECENT_RECORDS || recent.bytes > RECENT_BYTES) {
      const oldest = recent.records.shift() ?? record;
      recent.after = positionOf(oldest);
      recent.bytes -= oldest.metadata.bytes;
    }
  }

  private forgetRecent(after: Position): void {
    this.recent = { after, records: [], bytes: 0 };
  }

  private sizeOf(record: RecordedEvent): number {
    if (this.isOurs(record)) return record.metadata.bytes;
    return record.data instanceof Uint8Array ? record.data.length : jsonBytes(record.data);
  }
}
