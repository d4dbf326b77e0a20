import type { Sql } from '../../database/database';
import { BEGINNING, type Envelope, type Position } from '../envelope';
import { GroupQueue, type Waiting } from './group-queue';
import { positionAt } from './pages';

const MAX_GROUP_READS = 256;
const MAX_REVISION = 2 ** 31 - 1;

/** A longer or larger read goes alone, so that it holds up no other. */
const SHORT_EVENTS = 32;
const SHORT_BYTES = 64 * 1024;

const READ = `select head, tails from throughline.read_tails($1, $2, $3, ${SHORT_BYTES})`;

interface Answer {
  readonly head: Position;
  readonly events: readonly Envelope[] | false;
}

type Request = readonly [stream: string, revision: number, count: number];

/**
 * Batches short reads, most of which only check that a stream has not moved. A read never joins a
 * statement that is already in flight, so it sees every earlier append.
 */
export class GroupRead extends GroupQueue<Request, Answer> {
  constructor(private readonly sql: Sql) {
    super();
  }

  async head(): Promise<Position> {
    return (await this.submit(['', 0, 0])).head;
  }

  /** Returns undefined if the events are too many or too large to be read this way. */
  async tail(
    stream: string,
    from: number,
    limit: number,
  ): Promise<readonly Envelope[] | undefined> {
    // A read that the statement would refuse must not fail the others.
    if (stream.includes('\0') || from > MAX_REVISION || limit < 1) return [];
    const { events } = await this.submit([stream, from, Math.min(limit, SHORT_EVENTS + 1)]);
    return events && events.length <= SHORT_EVENTS ? events : undefined;
  }

  protected takeGroup(): Waiting<Request, Answer>[] {
    return this.waiting.splice(0, MAX_GROUP_READS);
  }

  protected async send(group: readonly Waiting<Request, Answer>[]): Promise<void> {
    const [row] = await this.sql.query<{ head: string | null; tails: Answer['events'][] }>(
      READ,
      [0, 1, 2].map((column) => group.map(({ request }) => request[column])),
    );
    const head = row?.head ? positionAt(row.head) : BEGINNING;
    for (const [n, { resolve }] of group.entries())
      resolve({ head, events: row?.tails[n] ?? false });
  }
}
