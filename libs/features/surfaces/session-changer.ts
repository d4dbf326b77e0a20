import { Injectable } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { Forbidden, Invalid, MODES, shortened, type Mode } from '#libs/contracts';
import { assertHasScope } from '#libs/identity';
import { ChangeSession, GetPin, RefreshTools } from '#libs/sessions';
import { Bindings, familyIdOf } from './bindings';
import type { Chat } from './chat';
import { answer, type Plan } from './chat-decisions';
import { callerOf, type PairedMessage } from './message';
import { PrincipalActivity } from './ports';
import { BUSY, MODE_MEANINGS, NO_CONVERSATION } from './reply-texts';
import { Submitter } from './submitter';

const MAX_TITLE_LENGTH = 200;

type Change = 'title' | 'archive' | 'mode' | 'refresh';

/** Serves the commands that change the chat's session. */
@Injectable()
export class SessionChanger {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly bindings: Bindings,
    private readonly activity: PrincipalActivity,
    private readonly submitter: Submitter,
  ) {}

  async plan(received: PairedMessage, chat: Chat, kind: Change, now: Date): Promise<Plan> {
    assertMayChange(received);
    const argument = received.command?.argument ?? '';
    if (kind === 'mode' && argument !== '') {
      modeIn(argument);
      // A mode may be chosen before the first message, so it goes where that message will.
      const { id: sessionId, events } = await this.bindings.targetOf(received, chat, now);
      return { events, intent: { kind, sessionId } };
    }
    const session = (await this.bindings.currentOf(received, chat))?.session;
    if (kind === 'mode') return answer(describeModes(session?.nextMode ?? session?.mode));
    if (!session) return answer(NO_CONVERSATION);
    const sessionId = session.id;
    if (kind === 'title')
      return argument ? { intent: { kind, sessionId } } : answer('Write /title and the new title.');
    if (session.run) return answer(BUSY);
    if (kind === 'archive')
      return {
        events: [{ type: 'chat.unbound', data: { sessionId } }],
        intent: { kind, sessionId },
      };
    // A button names its session.
    const isForOther = /^[\da-f]{24}$/.test(argument) && argument !== sessionId;
    return isForOther
      ? answer('The conversation has gone on since.')
      : { intent: { kind, sessionId } };
  }

  /** Returns the answer, which is stored and so does not repeat a title. */
  async perform(received: PairedMessage, kind: Change, sessionId: string): Promise<string> {
    assertMayChange(received);
    const argument = received.command?.argument ?? '';
    switch (kind) {
      case 'title':
        await this.changeAll(received, sessionId, { title: shortened(argument, MAX_TITLE_LENGTH) });
        return 'I have renamed this conversation.';
      case 'archive':
        await this.changeAll(received, sessionId, { archived: true });
        return 'I have archived that conversation, and /search still finds it. Your next message begins a new one.';
      case 'mode':
        return this.setMode(received, sessionId, modeIn(argument));
      case 'refresh':
        return this.refresh(received, sessionId);
    }
  }

  /** People see a session and its forks as one conversation. */
  private async changeAll(
    received: PairedMessage,
    sessionId: string,
    changes: ChangeSession['changes'],
  ): Promise<void> {
    const familyId = familyIdOf(await this.bindings.read(sessionId)) ?? sessionId;
    for (const id of await this.activity.sessionsOfFamily(familyId))
      await this.commands.execute(new ChangeSession(callerOf(received), id, changes));
  }

  private async setMode(received: PairedMessage, sessionId: string, mode: Mode): Promise<string> {
    await this.submitter.open(received, sessionId);
    await this.commands.execute(new ChangeSession(callerOf(received), sessionId, { mode }));
    const { session } = await this.bindings.read(sessionId);
    const meaning = `${mode}: ${MODE_MEANINGS[mode]}.`;
    return session?.mode === mode
      ? `The mode of this conversation is now ${meaning}`
      : `Once I am done, the mode of this conversation will be ${meaning}`;
  }

  private async refresh(received: PairedMessage, sessionId: string): Promise<string> {
    const caller = callerOf(received);
    const { unseenDevices } = await this.queries.execute(new GetPin(caller, sessionId));
    await this.commands.execute(new RefreshTools(caller, sessionId));
    const slugs = unseenDevices.map(({ slug }) => slug).join(', ');
    return slugs ? `I can now use ${slugs} here.` : 'My tools are up to date. No device is new.';
  }
}

function assertMayChange({ isGuest, grant }: PairedMessage): void {
  if (isGuest) throw new Forbidden("A guest cannot change a conversation's settings.");
  assertHasScope(grant, 'session.write');
}

function modeIn(argument: string): Mode {
  const mode = MODES.find((it) => it === argument.toLowerCase());
  if (!mode) throw new Invalid(`There is no such mode. The modes are ${MODES.join(', ')}.`);
  return mode;
}

function describeModes(current: Mode | undefined): string {
  const modes = MODES.map((mode) => `/mode ${mode} – ${MODE_MEANINGS[mode]}`).join('\n');
  return current ? `The mode of this conversation is ${current}.\n\n${modes}` : modes;
}
