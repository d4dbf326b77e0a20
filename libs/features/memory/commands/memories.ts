import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Forgotten, MemoryView } from '#libs/contracts';
import { Eraser, Streams, type Author } from '#libs/eventing';
import { checkedId, derivedId, newId } from '#libs/identity';
import { memories, memoryOf, storeMemory, type Content, type MemoryEvent } from '../memory';
import { MemoryIndex } from '../ports';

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

/** When this returns, the text has left the memory's stream and the index. */
export class ForgetMemory extends Command<Forgotten> {
  constructor(
    readonly author: Required<Author>,
    readonly memoryId: string,
  ) {
    super();
  }
}

@CommandHandler(ForgetMemory)
export class ForgetMemoryHandler implements ICommandHandler<ForgetMemory> {
  constructor(
    private readonly eraser: Eraser,
    private readonly index: MemoryIndex,
  ) {}

  async execute({ author, memoryId }: ForgetMemory): Promise<Forgotten> {
    const id = checkedId(memoryId, 'memory');
    await this.eraser.erase(memories, id, author, (memory): MemoryEvent[] => {
      memoryOf(author.principalId, memory);
      return [{ type: 'memory.deleted', data: { memoryId, origin: author.actor } }];
    });
    return { id, quotedBy: await this.index.sessionsQuoting(id) };
  }
}
