import { Injectable } from '@nestjs/common';
import { Query, QueryBus, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { SessionChoice } from '#libs/contracts';
import { Streams, type Listing, type PageRequest } from '#libs/eventing';
import type { ConversationSearch, FoundSession } from '#libs/features/ports';
import { sharedDeviceOf, type Grant } from '#libs/identity';
import { excerptOf, probesFor } from '#libs/platform/search';
import { SessionIndex } from './ports';
import { eventAt, searchableTextOf } from './searchable-text';

export class SearchSessions extends Query<Listing<FoundSession>> {
  constructor(
    readonly viewer: Grant,
    readonly query: string,
    readonly page: PageRequest,
    readonly choice: SessionChoice,
  ) {
    super();
  }
}

@QueryHandler(SearchSessions)
export class SearchSessionsHandler implements IQueryHandler<SearchSessions> {
  constructor(
    private readonly index: SessionIndex,
    private readonly streams: Streams,
  ) {}

  async execute({ viewer, query, page, choice }: SearchSessions): Promise<Listing<FoundSession>> {
    const { principalId } = viewer.credential;
    const probes = probesFor(query, 'typed');
    const search = { principalId, sharedDeviceId: sharedDeviceOf(viewer), probes, choice };
    const { items, nextCursor } = await this.index.find(search, page);
    const found = items.map(async ({ session, piece: { revision, isTitle, span } }) => {
      const event = await eventAt(this.streams, session.id, revision);
      if (!event) return [];
      const excerpt = excerptOf(searchableTextOf(event), span, probes);
      return [{ ...session, match: { revision: isTitle ? null : revision, ...excerpt } }];
    });
    return { items: (await Promise.all(found)).flat(), nextCursor };
  }
}

@Injectable()
export class ConversationFinder implements ConversationSearch {
  constructor(private readonly queries: QueryBus) {}

  async find(viewer: Grant, query: string, limit: number): Promise<FoundSession[]> {
    const page = { limit, cursor: undefined };
    const search = new SearchSessions(viewer, query, page, { of: 'conversations' });
    return (await this.queries.execute(search)).items;
  }
}
