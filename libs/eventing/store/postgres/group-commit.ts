import { DatabaseUnavailable, type Sql } from '../../database/database';
import { MAX_APPEND_BYTES, type Append } from '../append';
import type { Feed } from './feed';
import { GroupQueue, type Waiting } from './group-queue';
import { insertEvents } from './insert';

const MAX_GROUP_APPENDS = 256;

type Member = Waiting<Append, boolean>;

/**
 * Appends share a transaction's lock and its flush to disk, but never a refusal. The answer is
 * false if the stream did not end at the expected revision.
 */
export class GroupCommit extends GroupQueue<Append, boolean> {
  constructor(
    private readonly sql: Sql,
    private readonly feed: Feed,
  ) {
    super();
  }

  /** A group has one append per stream, since each is checked against the state before it. */
  protected takeGroup(): Member[] {
    const group = new Map<string, Member>();
    const rest: Member[] = [];
    let bytes = 0;
    for (const waiting of this.waiting) {
      const { stream } = waiting.request;
      if (group.has(stream) || group.size === MAX_GROUP_APPENDS || bytes >= MAX_APPEND_BYTES) {
        rest.push(waiting);
      } else {
        group.set(stream, waiting);
        bytes += waiting.request.bytes;
      }
    }
    this.waiting = rest;
    return [...group.values()];
  }

  protected async send(group: readonly Member[]): Promise<void> {
    try {
      const stored = await this.insert(group.map(({ request }) => request));
      for (const { request, resolve } of group) resolve(stored.has(request.stream));
    } catch (error) {
      if (error instanceof DatabaseUnavailable) throw error;
      if (group.length === 1) {
        group[0]?.reject(error);
      } else {
        // The database refused one append and rolled back all, so we retry each alone.
        for (const member of group) await this.send([member]);
      }
    }
  }

  private async insert(appends: readonly Append[]): Promise<ReadonlySet<string>> {
    const rows = appends.flatMap(({ events, expectedRevision }) =>
      events.map(({ event, json }) => ({ event, json, expectedRevision })),
    );
    const { streams, position } = await insertEvents(this.sql, rows, this.feed.writer);
    const stored = rows.filter(({ event }) => streams.has(event.stream));
    this.feed.deliver(stored, position);
    return streams;
  }
}
