import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { MemoryView } from '#libs/contracts';
import { Streams, type Author } from '#libs/eventing';
import { derivedId, newId } from '#libs/identity';
import { memories, memoryOf, storeMemory, type Content } from '../memory';

export class StoreMemory extends Command<MemoryView> {
  constructor(
    readonly author: Required<Author>,
    readonly content: Omit<Content, 'memoryId' | 'origin'>,
    readonly idempotencyKey: string | undefined,
  ) {
    super();
  }
}

@CommandHandler(StoreMemory)
export class StoreMemoryHandler implements ICommandHandler<StoreMemory> {
  constructor(private readonly streams: Streams) {}

  async execute({ author, content, idempotencyKey: key }: StoreMemory): Promise<MemoryView> {
    const { actor: origin } = author;
    const memoryId = key === undefined ? newId() : derivedId('memory', origin.id, key);
    const { state } = await this.streams.begin(memories, memoryId, author, (memory, { revision }) =>
      storeMemory(memory, revision, { memoryId, ...content, origin }),
    );
    return memoryOf(author.principalId, state);
  }
}
