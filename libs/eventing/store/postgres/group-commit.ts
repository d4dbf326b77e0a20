import { DatabaseUnavailable, type Sql } from '../../database/database';
import { MAX_APPEND_BYTES, type Append } from '../append';
import type { Precondition } from '../event-store';
import type { Feed } from './feed';
import { GroupQueue, type Waiting } from '../group-queue';
import { prepareInsert } from './insert';

const MAX_GROUP_APPENDS = 256;

type Conditional = Append & { readonly preconditions: readonly Precondition[] };
type Member = Waiting<Conditional, boolean>;

/**
 * Appends share a transaction's lock and its flush to disk, but never a refusal. The answer is
 * false if a stream did not end at the expected revision.
 */
export class GroupCommit extends GroupQueue<Conditional, boolean> {
  constructor(
    private readonly sql: Sql,
    private readonly feed: Feed,
  ) {
    super();
  }

  /**
   * Each append is checked against the state before its group. So one waits for the next group if
   * an earlier member writes to its stream, or to the stream of one of its preconditions.
   */
  protected takeGroup(): Member[] {
    const group = new Map<string, Member>();
    const rest: Member[] = [];
    let bytes = 0;
    for (const waiting of this.waiting) {
      const { stream, preconditions } = waiting.request;
      const mustWait = group.has(stream) || preconditions.some((it) => group.has(it.stream));
      if (mustWait || group.size === MAX_GROUP_APPENDS || bytes >= MAX_APPEND_BYTES) {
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

  private async insert(appends: readonly Conditional[]): Promise<ReadonlySet<string>> {
    const rows = appends.flatMap(({ events, expectedRevision }) =>
      events.map(({ event, json }) => ({ event, json, expectedRevision })),
    );
    const conditions = appends.flatMap(({ stream: dependent, preconditions }) =>
      preconditions.map((it) => ({ dependent, ...it })),
    );
    const { streams, position } = await prepareInsert(rows, conditions, this.feed.writer)(this.sql);
    const stored = rows.filter(({ event }) => streams.has(event.stream));
    this.feed.deliver(stored, position);
    return streams;
  }
}
