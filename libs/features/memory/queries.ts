import { Injectable } from '@nestjs/common';
import { Query, QueryBus, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { NotFound, type MemoryView, type Quotes, type SearchResult } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import type { MemoryLookup, QuotedMemory } from '#libs/features/ports';
import { checkedId } from '#libs/identity';
import { memories, memoryOf } from './memory';
import { MemoryIndex, type Search } from './ports';

export class GetMemory extends Query<MemoryView> {
  constructor(
    readonly principalId: string,
    readonly memoryId: string,
  ) {
    super();
  }
}

@QueryHandler(GetMemory)
export class GetMemoryHandler implements IQueryHandler<GetMemory> {
  constructor(private readonly streams: Streams) {}

  async execute({ principalId, memoryId }: GetMemory): Promise<MemoryView> {
    const { state } = await this.streams.load(memories, checkedId(memoryId, 'memory'));
    return memoryOf(principalId, state);
  }
}

/** Lists the sessions that quote a memory, which a person is shown before they forget it. */
export class GetQuotes extends Query<Quotes> {
  constructor(
    readonly principalId: string,
    readonly memoryId: string,
  ) {
    super();
  }
}

@QueryHandler(GetQuotes)
export class GetQuotesHandler implements IQueryHandler<GetQuotes> {
  constructor(
    private readonly queries: QueryBus,
    private readonly index: MemoryIndex,
  ) {}

  async execute({ principalId, memoryId }: GetQuotes): Promise<Quotes> {
    const { id } = await this.queries.execute(new GetMemory(principalId, memoryId));
    return { id, quotedBy: await this.index.sessionsQuoting(id) };
  }
}

export class SearchMemories extends Query<SearchResult> {
  constructor(
    readonly principalId: string,
    readonly search: Search,
  ) {
    super();
  }
}

@QueryHandler(SearchMemories)
export class SearchMemoriesHandler implements IQueryHandler<SearchMemories> {
  constructor(private readonly index: MemoryIndex) {}

  async execute({ principalId, search }: SearchMemories): Promise<SearchResult> {
    return { method: 'keyword', items: await this.index.search(principalId, search) };
  }
}

@Injectable()
export class MemoryReader implements MemoryLookup {
  constructor(
    private readonly queries: QueryBus,
    private readonly index: MemoryIndex,
  ) {}

  async find(principalId: string, memoryId: string): Promise<QuotedMemory | undefined> {
    try {
      const memory = await this.queries.execute(new GetMemory(principalId, memoryId));
      return { ...memory, quotedBy: await this.index.sessionsQuoting(memory.id) };
    } catch (error) {
      if (error instanceof NotFound) return undefined;
      throw error;
    }
  }
}
