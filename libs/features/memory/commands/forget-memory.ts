import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Forgotten } from '#libs/contracts';
import { Eraser, type Author } from '#libs/eventing';
import { checkedId } from '#libs/identity';
import { memories, memoryOf, type MemoryEvent } from '../memory';
import { MemoryIndex } from '../ports';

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
