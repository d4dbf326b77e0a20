import type { RecordedEvent } from '@eventstore/db-client';
import { LRUCache } from 'lru-cache';
import type { Precondition } from '../event-store';
import type { Connection } from './connection';
import type { LogFollower } from './log-follower';
import { foreignStream } from './log-reader';
import type { Stored } from './records';

/** Tells where streams end, and how the server numbers their events. */
export class StreamEnds {
  private readonly offsets = new LRUCache<string, number>({ max: 20_000 });

  constructor(
    private readonly connection: Connection,
    private readonly isOurs: (record: RecordedEvent) => record is Stored,
    private readonly prefix: string,
    private readonly follower: LogFollower,
  ) {}

  /** The answer includes every append that was acknowledged before this call. */
  revisionOf(stream: string): Promise<number | null> {
    return this.follower.revisionOf(
      this.prefix + stream,
      async () => (await this.lastOf(stream))?.metadata.revision ?? null,
    );
  }

  async areAt(preconditions: readonly Precondition[]): Promise<boolean> {
    const ends = await Promise.all(preconditions.map(({ stream }) => this.revisionOf(stream)));
    return preconditions.every(({ revision }, n) => revision === ends[n]);
  }

  /** Returns the server's number for a revision, or undefined if the stream does not exist. */
  async numberOf(stream: string, revision: number): Promise<number | undefined> {
    if (!this.offsets.has(stream)) await this.lastOf(stream);
    const offset = this.offsets.get(stream);
    return offset === undefined ? undefined : revision - offset;
  }

  began(stream: string, firstRevision: number): void {
    this.offsets.set(stream, firstRevision);
  }

  async lastOf(stream: string): Promise<Stored | undefined> {
    const last = await this.connection.last(this.prefix + stream);
    if (!last) return undefined;
    if (!this.isOurs(last)) throw foreignStream(last.streamId);
    this.offsets.set(stream, offsetOf(last));
    return last;
  }
}

/** A stream's revisions exceed the server's event numbers, which begin at 0, by its offset. */
export function offsetOf({ metadata, revision }: Stored): number {
  return metadata.revision - Number(revision);
}
