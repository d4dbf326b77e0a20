import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { assertIdle } from '#libs/engine';
import { Eraser, Streams } from '#libs/eventing';
import { authorOf, checkedId, isId, originOf, type Caller } from '#libs/identity';
import { sessionOf, sessions } from '#libs/sessions';
import { SessionEraser } from '../session-eraser';

/** When this returns, the content has left the log. If it fails after the tombstone, a worker finishes it. */
export class DeleteSession extends Command<void> {
  constructor(
    readonly caller: Caller,
    readonly sessionId: string,
  ) {
    super();
  }
}

@CommandHandler(DeleteSession)
export class DeleteSessionHandler implements ICommandHandler<DeleteSession> {
  constructor(
    private readonly streams: Streams,
    private readonly eraser: Eraser,
    private readonly sessionEraser: SessionEraser,
  ) {}

  async execute({ caller, sessionId }: DeleteSession): Promise<void> {
    const { credential } = caller;
    await this.streams.decide(sessions, checkedId(sessionId, 'session'), authorOf(caller), {
      gather: async (state) => {
        const session = sessionOf(credential.principalId, state);
        this.eraser.assertAllowed(sessions);
        assertIdle(session);
        await this.sessionEraser.assertMayErase(caller, sessionId);
        return this.sessionEraser.tombstoneFor(sessionId, originOf(credential));
      },
      decide: (_, tombstone) => [tombstone],
    });
    await this.sessionEraser.finish(sessionId);
  }
}

/** `id` is a session's id, or the name of any other stream. */
export class FinishErasure extends Command<void> {
  constructor(readonly id: string) {
    super();
  }
}

@CommandHandler(FinishErasure)
export class FinishErasureHandler implements ICommandHandler<FinishErasure> {
  constructor(
    private readonly eraser: Eraser,
    private readonly sessionEraser: SessionEraser,
  ) {}

  execute({ id }: FinishErasure): Promise<void> {
    return isId(id) ? this.sessionEraser.finish(id) : this.eraser.finish(id);
  }
}
