import { randomUUID } from 'node:crypto';
import { jsonEvent, type RecordedEvent } from '@eventstore/db-client';
import { Wakeup } from '#libs/platform/concurrency';
import { prepareAppend, type Append } from '../append';
import type { ChainedEvent, Position } from '../envelope';
import {
  EventStore,
  RevisionConflict,
  collect,
  type Page,
  type Precondition,
} from '../event-store';
import { follow } from '../follow';
import { ChunkStore, oversized } from './chunk-store';
import { Connection } from './connection';
import { readUrl } from './connection-url';
import { Listener } from './listener';
import { LogFollower } from './log-follower';
import { LogReader, foreignStream } from './log-reader';
import { isStored, positionOf, recordOf, type Stored } from './records';
import { assertRights } from './rights';
import { StreamEnds, offsetOf } from './stream-ends';
import { Truncations, hideBefore } from './truncations';

const CREATED = 'throughline.store_created';

export interface OpenOptions {
  /** With this option the user needs no right to write, and the log must exist. */
  readonly onlyReads?: boolean;
  readonly createsLog?: boolean;
  readonly warn?: (warning: string) => void;
}

export class EventStoreDbStore extends EventStore {
  private readonly appended = new Wakeup();
  private readonly chunks: ChunkStore;
  private readonly truncations: Truncations;
  private readonly follower: LogFollower;
  private readonly ends: StreamEnds;
  private readonly reader: LogReader;
  private listener: Listener | undefined;

  /** `prefix` goes before the name of every stream, so that several logs can share a server. */
  static async connect(
    url: string,
    prefix: string,
    { onlyReads = false, warn, createsLog }: OpenOptions,
  ): Promise<EventStoreDbStore | undefined> {
    const target = readUrl(url);
    for (const warning of target.warnings) warn?.(warning);
    const connection = new Connection(target);
    let store: EventStoreDbStore | undefined;
    try {
      await assertRights(connection, prefix, { user: target.credentials?.username, onlyReads });
      const name = `${prefix}throughline-store`;
      if (createsLog && !(await connection.first(name)))
        await connection.append(
          name,
          [jsonEvent({ type: CREATED, data: { id: randomUUID() } })],
          null,
        );
      const created = await connection.first(name);
      if (!created) return undefined;
      if (created.type !== CREATED) throw foreignStream(name);
      const { id } = created.data as { id: string };
      store = new EventStoreDbStore(id, connection, prefix, positionOf(created));
      return store;
    } finally {
      if (!store) connection.close();
    }
  }

  private constructor(
    readonly id: string,
    private readonly connection: Connection,
    private readonly prefix: string,
    floor: Position,
  ) {
    super();
    this.chunks = new ChunkStore(connection, prefix);
    const truncationsStream = `${prefix}throughline-truncations`;
    this.truncations = new Truncations(connection, truncationsStream);
    const isOurs = (record: RecordedEvent): record is Stored => isStored(record, id, prefix);
    const follower = new LogFollower(connection, isOurs, truncationsStream);
    this.follower = follower;
    this.ends = new StreamEnds(connection, isOurs, prefix, follower);
    this.reader = new LogReader(connection, isOurs, floor, this.chunks, this.truncations, follower);
  }

  async append(
    events: readonly ChainedEvent[],
    expectedRevision: number | null,
    preconditions: readonly Precondition[] = [],
  ): Promise<void> {
    const append = prepareAppend(events, expectedRevision);
    const { stream } = append;
    const expected =
      expectedRevision === null ? null : await this.ends.numberOf(stream, expectedRevision);
    if (expected === undefined || (expected !== null && expected < 0))
      throw new RevisionConflict(stream);

    const chunks = new Map<ChainedEvent, number[]>();
    const large = oversized(append);
    // We write no chunks for an append that must conflict, since they could outlive an erasure.
    const own = { stream, revision: expectedRevision };
    if (large.length > 0 && !(await this.ends.areAt([own, ...preconditions])))
      return this.assertRepeated(append);
    for (const entry of large) chunks.set(entry.event, await this.chunks.put(entry));
    // The server guards only one stream in an append, so the others are checked just before it.
    if (!(await this.ends.areAt(preconditions))) return this.assertRepeated(append);

    const records = append.events.map((entry) => recordOf(entry, this.id, chunks.get(entry.event)));

    const last = await this.connection.append(this.prefix + stream, records, expected);
    if (last === undefined) throw new RevisionConflict(stream);
    if (expected === null) this.ends.began(stream, append.last.revision - (records.length - 1));
    this.appended.notify();
  }

  async *read(stream: string, fromRevision = 0, limit = Infinity): AsyncIterable<Page> {
    const end = await this.ends.revisionOf(stream);
    if (end === null || end < fromRevision) return;
    const from = fromRevision === 0 ? 0 : await this.ends.numberOf(stream, fromRevision);
    if (from !== undefined)
      yield* this.reader.stream(this.prefix + stream, Math.max(0, from), limit);
  }

  readAll(after: Position, limit = Infinity): AsyncIterable<Page> {
    return this.reader.all({ position: after }, limit);
  }

  subscribe(after: Position, signal: AbortSignal): AsyncIterable<Page> {
    this.listener ??= new Listener(this.connection, this.follower, this.appended.notify);
    const cursor = { position: after };
    return follow(() => this.reader.all(cursor, Infinity), this.appended, signal);
  }

  head(): Promise<Position> {
    return this.reader.head();
  }

  /** Each step can be repeated, so a truncation that was interrupted is finished by the next. */
  async truncate(stream: string, beforeRevision: number): Promise<void> {
    const last = await this.ends.lastOf(stream);
    if (!last) return;
    const before = Math.min(beforeRevision, last.metadata.revision);
    await this.truncations.note(stream, before);
    await hideBefore(this.connection, this.prefix + stream, before - offsetOf(last));
    await this.chunks.truncate(stream, before);
  }

  async isPartial(): Promise<boolean> {
    const mark = await this.connection.last(`${this.prefix}throughline-store`);
    return mark?.type === 'throughline.copy_began';
  }

  setPartial(partial: boolean): Promise<void> {
    const type = partial ? 'copy_began' : 'copy_ended';
    return this.connection.note(`${this.prefix}throughline-store`, type);
  }

  async inspector(): Promise<string | undefined> {
    const mark = await this.connection.last(`${this.prefix}throughline-inspection`);
    return (mark?.data as { tokenHash: string } | undefined)?.tokenHash;
  }

  setInspector(tokenHash: string): Promise<void> {
    const stream = `${this.prefix}throughline-inspection`;
    return this.connection.note(stream, 'inspector_set', { tokenHash });
  }

  async close(): Promise<void> {
    await this.listener?.stop();
    this.connection.close();
  }

  /** The last hash covers the whole append, so no other decision can pass as a retry. */
  private async assertRepeated({ stream, last }: Append): Promise<void> {
    const [stored] = await collect(this.read(stream, last.revision, 1));
    if (stored?.hash !== last.hash) throw new RevisionConflict(stream);
  }
}
