import { DatabaseUnavailable, tableExists, type Database, type Sql } from '../../database/database';
import { prepareAppend, type Append } from '../append';
import type { ChainedEvent, Position } from '../envelope';
import {
  EventStore,
  RevisionConflict,
  StoreUnavailable,
  type Page,
  type Precondition,
} from '../event-store';
import { Feed } from './feed';
import { GroupCommit } from './group-commit';
import { GroupRead } from './group-read';
import { prepareInsert } from './insert';
import { feedPages } from './pages';

export class PostgresStore extends EventStore {
  private readonly sql: Sql;
  private readonly feed: Feed;
  private readonly commits: GroupCommit;
  private readonly reads: GroupRead;
  private stopListening: (() => void) | undefined;

  static async open(database: Database): Promise<PostgresStore> {
    await database.query('insert into throughline.store default values on conflict do nothing');
    const store = await this.find(database);
    if (!store) throw new Error('The table throughline.store has lost its row.');
    return store;
  }

  /** Works like `open`, but stores nothing, and returns undefined if the database holds no log. */
  static async find(database: Database): Promise<PostgresStore | undefined> {
    if (!(await tableExists(database, 'throughline.store'))) return undefined;
    const [store] = await database.query<{ id: string }>('select id from throughline.store');
    return store && new PostgresStore(store.id, database);
  }

  private constructor(
    readonly id: string,
    private readonly database: Database,
  ) {
    super();
    this.sql = {
      query: <Row extends object>(text: string, values?: readonly unknown[]) =>
        database.query<Row>(text, values).catch(rethrowForPort),
    };
    this.reads = new GroupRead(this.sql);
    this.feed = new Feed(this.sql, this.reads);
    this.commits = new GroupCommit(database, this.feed);
  }

  async append(
    events: readonly ChainedEvent[],
    expectedRevision: number | null,
    preconditions: readonly Precondition[] = [],
  ): Promise<void> {
    const append = prepareAppend(events, expectedRevision);
    const stored = await this.commits.submit({ preconditions, ...append }).catch(rethrowForPort);
    if (stored) return;
    if (!(await this.holds(append))) throw new RevisionConflict(append.stream);
    // An earlier attempt was stored and never answered, so no subscriber was handed its events.
    this.feed.announce();
  }

  override preparePage(
    page: readonly ChainedEvent[],
    begins: (event: ChainedEvent) => boolean,
  ): () => Promise<void> {
    const ends = new Map<string, number | null>();
    for (const event of page)
      if (!ends.has(event.stream))
        ends.set(event.stream, begins(event) ? null : event.revision - 1);
    const rows = page.map((event) => ({
      event,
      json: JSON.stringify(event.data),
      expectedRevision: ends.get(event.stream) ?? null,
    }));
    const insert = prepareInsert(rows);
    return async () => {
      const { streams: stored } = await insert(this.sql);
      const refused = [...ends.keys()].find((stream) => !stored.has(stream));
      if (refused !== undefined) throw new RevisionConflict(refused);
    };
  }

  read(stream: string, fromRevision = 0, limit = Infinity): AsyncIterable<Page> {
    return this.reads.stream(stream, fromRevision, limit);
  }

  readAll(after: Position, limit = Infinity): AsyncIterable<Page> {
    return feedPages(this.sql, after, limit);
  }

  subscribe(after: Position, signal: AbortSignal): AsyncIterable<Page> {
    this.stopListening ??= this.database.notifications.listen('throughline_events', (writer) => {
      if (writer !== this.feed.writer) this.feed.announce();
    });
    return this.feed.subscribe(after, signal);
  }

  head(): Promise<Position> {
    return this.reads.head();
  }

  /** Keeping each stream's last event keeps the highest position, so none is handed out twice. */
  async truncate(stream: string, beforeRevision: number): Promise<void> {
    await this.sql.query(
      `delete from throughline.events
       where stream = $1
         and revision < $2
         and revision < (select max(revision) from throughline.events where stream = $1)`,
      [stream, beforeRevision],
    );
    this.feed.forget();
  }

  async isPartial(): Promise<boolean> {
    return (await this.sql.query('select from throughline.store where partial')).length > 0;
  }

  async setPartial(partial: boolean): Promise<void> {
    await this.sql.query('update throughline.store set partial = $1', [partial]);
  }

  async inspector(): Promise<string | undefined> {
    const [store] = await this.sql.query<{ inspector: string | null }>(
      'select inspector from throughline.store',
    );
    return store?.inspector ?? undefined;
  }

  async setInspector(tokenHash: string): Promise<void> {
    await this.sql.query('update throughline.store set inspector = $1', [tokenHash]);
  }

  close(): Promise<void> {
    this.stopListening?.();
    return Promise.resolve();
  }

  /** The last hash covers the whole append, so no other decision can pass as a retry. */
  private async holds({ stream, last }: Append): Promise<boolean> {
    const rows = await this.sql.query(
      'select from throughline.events where stream = $1 and revision = $2 and hash = $3',
      [stream, last.revision, last.hash],
    );
    return rows.length > 0;
  }
}

function rethrowForPort(error: unknown): never {
  if (error instanceof DatabaseUnavailable)
    throw new StoreUnavailable(error.message, { cause: error });
  throw error;
}
