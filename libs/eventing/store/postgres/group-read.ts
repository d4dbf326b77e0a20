import type { Sql } from '../../database/database';
import { BEGINNING, type Position } from '../envelope';
import type { Page } from '../event-store';
import { GroupQueue, type Waiting } from '../group-queue';
import { feedPages, positionAt, streamPages } from './pages';

const MAX_GROUP_READS = 256;
const MAX_REVISION = 2 ** 31 - 1;

/** A longer or larger read goes alone, so that it holds up no other. */
const SHORT_TAIL = { events: 32, bytes: 64 * 1024 };
const SHORT_FEED = { events: 512, bytes: 512 * 1024 };

const TAILS = `throughline.read_tails($1, $2, $3, ${SHORT_TAIL.bytes})`;
const FEEDS = `throughline.read_feeds($4, ${SHORT_FEED.events + 1}, ${SHORT_FEED.bytes})`;

/** The events are false if they are too large to be read in a group. */
type Events = Page | false;

interface Answer {
  readonly head: Position;
  readonly events: Events;
}

type Request =
  | { readonly stream: string; readonly from: number; readonly count: number }
  | { readonly after: Position };

/**
 * Batches short reads, most of which only check that a stream has not moved. A read never joins a
 * statement that is already in flight, so it sees every earlier append.
 */
export class GroupRead extends GroupQueue<Request, Answer> {
  constructor(private readonly sql: Sql) {
    super();
  }

  async head(): Promise<Position> {
    return (await this.submit({ stream: '', from: 0, count: 0 })).head;
  }

  async *stream(stream: string, from: number, limit: number): AsyncIterable<Page> {
    // A read that the statement would refuse must not fail the others.
    if (stream.includes('\0') || from > MAX_REVISION || limit < 1) return;
    const count = Math.min(limit, SHORT_TAIL.events + 1);
    const { events } = await this.submit({ stream, from, count });
    if (!events || events.length > SHORT_TAIL.events)
      yield* streamPages(this.sql, stream, from, limit);
    else if (events.length > 0) yield events;
  }

  /** This suits a reader that is close to the log's head. */
  async *feed(after: Position): AsyncIterable<Page> {
    const { events } = await this.submit({ after });
    if (!events || events.length > SHORT_FEED.events) yield* feedPages(this.sql, after, Infinity);
    else if (events.length > 0) yield events;
  }

  protected takeGroup(): Waiting<Request, Answer>[] {
    return this.waiting.splice(0, MAX_GROUP_READS);
  }

  protected async send(group: readonly Waiting<Request, Answer>[]): Promise<void> {
    const requests = group.map(({ request }) => request);
    const tails = requests.filter((it) => 'stream' in it);
    const feeds = requests.filter((it) => 'after' in it).map(({ after }) => after || '0');
    const columns = (['stream', 'from', 'count'] as const).map((name) =>
      tails.map((it) => it[name]),
    );
    const [row] = await this.sql.query<{ head: string | null; tails: Events[]; feeds: Events[] }>(
      `select head, tails${feeds.length > 0 ? `, ${FEEDS} as feeds` : ''} from ${TAILS}`,
      feeds.length > 0 ? [...columns, feeds] : columns,
    );
    const head = row?.head ? positionAt(row.head) : BEGINNING;
    for (const { request, resolve } of group)
      resolve({ head, events: row?.['after' in request ? 'feeds' : 'tails'].shift() ?? false });
  }
}
