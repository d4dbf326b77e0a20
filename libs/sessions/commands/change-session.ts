import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Invalid, type Mode, type SessionChange } from '#libs/contracts';
import { Policy, changeSession, tightenMode, type Session } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { authorOf, checkedId, originOf, type Caller } from '#libs/identity';
import { sessionOf, sessions } from '../session';

export class ChangeSession extends Command<void> {
  constructor(
    readonly caller: Caller,
    readonly sessionId: string,
    readonly changes: Omit<SessionChange, 'origin'>,
  ) {
    super();
  }
}

@CommandHandler(ChangeSession)
export class ChangeSessionHandler implements ICommandHandler<ChangeSession> {
  constructor(
    private readonly streams: Streams,
    private readonly policy: Policy,
  ) {}

  async execute({ caller, sessionId, changes }: ChangeSession): Promise<void> {
    const { title, mode, onDeviceOffline, archived } = changes;
    if ((title ?? mode ?? onDeviceOffline ?? archived) === undefined)
      throw new Invalid('Give at least one of title, mode, onDeviceOffline and archived.');
    if (title?.trim() === '') throw new Invalid('title must not be blank.');
    const { credential, scopes } = caller;
    const change = { title, mode, onDeviceOffline, archived, origin: originOf(credential) };
    const id = checkedId(sessionId, 'session');
    const { state } = await this.streams.decide(sessions, id, authorOf(caller), (session) =>
      changeSession(sessionOf(credential.principalId, session), change, {
        scopes,
        policy: this.policy,
      }),
    );
    if (mode) await this.tightenChildOf(state, mode, caller);
  }

  private async tightenChildOf(
    parent: Session | undefined,
    mode: Mode,
    caller: Caller,
  ): Promise<void> {
    const wait = parent?.run?.suspension;
    if (wait?.kind !== 'CHILD_RUN') return;
    const change = { mode, origin: originOf(caller.credential) };
    const { state } = await this.streams.decide(
      sessions,
      wait.childSessionId,
      authorOf(caller),
      (child) => (child ? tightenMode(child, change) : []),
    );
    await this.tightenChildOf(state, mode, caller);
  }
}
