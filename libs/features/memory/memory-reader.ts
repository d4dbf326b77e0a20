import { Injectable } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { NotFound } from '#libs/contracts';
import type { MemoryLookup, QuotedMemory } from '#libs/features/ports';
import { GetMemory, GetQuotes } from './queries';

@Injectable()
export class MemoryReader implements MemoryLookup {
  constructor(private readonly queries: QueryBus) {}

  async find(principalId: string, memoryId: string): Promise<QuotedMemory | undefined> {
    try {
      return {
        ...(await this.queries.execute(new GetMemory(principalId, memoryId))),
        ...(await this.queries.execute(new GetQuotes(principalId, memoryId))),
      };
    } catch (error) {
      if (error instanceof NotFound) return undefined;
      throw error;
    }
  }
}
