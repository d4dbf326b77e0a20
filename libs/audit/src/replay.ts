import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { BEGINNING, EventStore, eventsOf, type Envelope } from '#libs/event-store';
import { NotFound, Pager, type Listing, type PageRequest } from '#libs/eventing';

const STREAM_NAME = /^[a-z]+-[\w-]{1,128}$/;

/** One stream's events as they are stored, oldest first. */
export class ReplayStream extends Query<Listing<Envelope>> {
  constructor(
    readonly stream: string,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ReplayStream)
export class ReplayStreamHandler implements IQueryHandler<ReplayStream> {
  constructor(private readonly store: EventStore) {}

  async execute({ stream, page }: ReplayStream): Promise<Listing<Envelope>> {
    if (!STREAM_NAME.test(stream)) throw new NotFound('stream');
    const pager = new Pager(this.store.id, stream, page);
    const events = eventsOf(this.store.read(stream, pager.fromRevision, pager.limit + 1));
    const listing = await pager.take(
      events,
      ({ revision }) => revision,
      (envelope) => envelope,
    );
    if (listing.items.length === 0) throw new NotFound('stream');
    return listing;
  }
}

/** The events of all streams as they are stored, in commit order. */
export class ReplayLog extends Query<Listing<Envelope>> {
  constructor(readonly page: PageRequest) {
    super();
  }
}

@QueryHandler(ReplayLog)
export class ReplayLogHandler implements IQueryHandler<ReplayLog> {
  constructor(private readonly store: EventStore) {}

  execute({ page }: ReplayLog): Promise<Listing<Envelope>> {
    const pager = new Pager(this.store.id, 'log', page);
    const events = eventsOf(this.store.readAll(pager.after ?? BEGINNING, pager.limit + 1));
    return pager.take(
      events,
      ({ position }) => position,
      (envelope) => envelope,
    );
  }
}
