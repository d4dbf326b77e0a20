import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Eraser } from './eraser';

export class FinishErasure extends Command<void> {
  constructor(readonly sessionId: string) {
    super();
  }
}

@CommandHandler(FinishErasure)
export class FinishErasureHandler implements ICommandHandler<FinishErasure> {
  constructor(private readonly eraser: Eraser) {}

  execute({ sessionId }: FinishErasure): Promise<void> {
    return this.eraser.finish(sessionId);
  }
}
