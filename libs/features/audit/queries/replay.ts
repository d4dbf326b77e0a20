import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { NotFound } from '#libs/contracts';
import {
  BEGINNING,
  EventStore,
  Pager,
  collect,
  type Envelope,
  type Listing,
  type Page,
  type PageRequest,
  type Position,
} from '#libs/eventing';
import { onlyStreamOf, passes, type Filter } from '../filter';

export const STREAM_NAME = /^[a-z]+-[\w-]{1,128}$/;

/** Lists events as they are stored, in commit order: those of one stream, or else of all streams. */
export class Replay extends Query<Listing<Envelope>> {
  constructor(
    readonly filter: Filter,
    readonly page: PageRequest,
    readonly stream?: string,
  ) {
    super();
  }
}

@QueryHandler(Replay)
export class ReplayHandler implements IQueryHandler<Replay> {
  constructor(private readonly store: EventStore) {}

  async execute({ filter, page, stream }: Replay): Promise<Listing<Envelope>> {
    const asStored = (envelope: Envelope): Envelope => envelope;
    if (stream === undefined) {
      const pager = new Pager(this.store.id, 'log', page);
      const events = passing(filter, pagesFor(this.store, filter, pager.after ?? BEGINNING));
      return pager.take(events, ({ position }) => position, asStored);
    }
    await assertExists(this.store, stream);
    const pager = new Pager(this.store.id, stream, page);
    const events = passing(filter, this.store.read(stream, pager.fromRevision));
    return pager.take(events, ({ revision }) => revision, asStored);
  }
}

/** The events of one page of the log that pass the filter. There may be none. */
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
  constructor(private readonly store: EventStore) {}

  async execute({ filter, cursor, following }: ReadLog): Promise<AsyncIterable<Excerpt>> {
    const pager = new Pager(this.store.id, 'log', { cursor, limit: Infinity });
    const only = onlyStreamOf(filter);
    const named = only === undefined ? (filter.selection?.streams ?? []) : [only];
    if (!following) await assertExists(this.store, ...named);
    const after = pager.after ?? BEGINNING;
    const pages = following
      ? this.store.subscribe(after, following)
      : pagesFor(this.store, filter, after);
    return (async function* () {
      for await (const page of pages)
        yield page.flatMap((event) =>
          passes(filter, event) ? { event, cursor: pager.cursorAt(event.position) } : [],
        );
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

async function* pagesFor(store: EventStore, filter: Filter, after: Position): AsyncIterable<Page> {
  const only = onlyStreamOf(filter);
  for await (const page of only === undefined ? store.readAll(after) : store.read(only)) {
    const unseen = page.filter(({ position }) => position > after);
    if (unseen.length > 0) yield unseen;
  }
}

async function* passing(filter: Filter, pages: AsyncIterable<Page>): AsyncIterable<Envelope> {
  for await (const page of pages) yield* page.filter((event) => passes(filter, event));
}
