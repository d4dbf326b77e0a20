import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { NotFound } from '#libs/contracts';
import {
  BEGINNING,
  EventStore,
  Pager,
  collect,
  type Envelope,
  eventsOf,
  type Listing,
  type PageRequest,
} from '#libs/eventing';
import { passes, streamsNamedBy, type Filter } from '../filter';
import { LogSearch } from '../log-search';

export const STREAM_NAME = /^[a-z_]+-[\w-]{1,128}$/;

/** Lists the events of all streams as they are stored, in commit order or against it. */
export class ReplayLog extends Query<Listing<Envelope>> {
  constructor(
    readonly filter: Filter,
    readonly page: PageRequest,
    readonly order: 'oldest' | 'newest' = 'oldest',
  ) {
    super();
  }
}

@QueryHandler(ReplayLog)
export class ReplayLogHandler implements IQueryHandler<ReplayLog> {
  constructor(
    private readonly store: EventStore,
    private readonly search: LogSearch,
  ) {}

  execute({ filter, page, order }: ReplayLog): Promise<Listing<Envelope>> {
    const pager = new Pager(this.store.id, order === 'oldest' ? 'log' : 'log, backwards', page);
    const batches =
      order === 'oldest'
        ? this.search.after(filter, pager.after ?? BEGINNING)
        : this.search.before(filter, pager.after);
    return pager.take(eventsOf(batches), ({ position }) => position, asStored);
  }
}

export class ReplayStream extends Query<Listing<Envelope>> {
  constructor(
    readonly stream: string,
    readonly filter: Filter,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ReplayStream)
export class ReplayStreamHandler implements IQueryHandler<ReplayStream> {
  constructor(private readonly store: EventStore) {}

  async execute({ stream, filter, page }: ReplayStream): Promise<Listing<Envelope>> {
    await assertExists(this.store, stream);
    const pager = new Pager(this.store.id, stream, page);
    const pages = this.store.read(stream, pager.fromRevision);
    const events = (async function* () {
      for await (const all of pages) yield* all.filter((event) => passes(filter, event));
    })();
    return pager.take(events, ({ revision }) => revision, asStored);
  }
}

const asStored = (envelope: Envelope): Envelope => envelope;

/** These are the next events that pass the filter. There may be none. */
export type Excerpt = readonly { readonly event: Envelope; readonly cursor: string }[];

/** Reads the log page by page. It ends at the present, unless `following` is given and has not aborted. */
export class ReadLog extends Query<AsyncIterable<Excerpt>> {
  constructor(
    readonly filter: Filter,
    readonly cursor: string | undefined,
    readonly following?: AbortSignal,
  ) {
    super();
  }
}

@QueryHandler(ReadLog)
export class ReadLogHandler implements IQueryHandler<ReadLog> {
  constructor(
    private readonly store: EventStore,
    private readonly search: LogSearch,
  ) {}

  async execute({ filter, cursor, following }: ReadLog): Promise<AsyncIterable<Excerpt>> {
    const pager = new Pager(this.store.id, 'log', { cursor, limit: Infinity });
    if (!following) await assertExists(this.store, ...streamsNamedBy(filter));
    const batches = this.search.after(filter, pager.after ?? BEGINNING, following);
    return (async function* () {
      for await (const events of batches)
        yield events.map((event) => ({ event, cursor: pager.cursorAt(event.position) }));
    })();
  }
}

export async function assertExists(store: EventStore, ...streams: string[]): Promise<void> {
  for (const stream of streams) {
    if (!STREAM_NAME.test(stream)) throw new NotFound('stream');
    if ((await collect(store.read(stream, 0, 1))).length === 0)
      throw new NotFound(`stream as ${stream}`);
  }
}
