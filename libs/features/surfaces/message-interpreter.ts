import { Injectable } from '@nestjs/common';
import { isEmpty } from '#libs/adapters/channels';
import { assertHasScope } from '#libs/identity';
import { Runs, addressOf } from '#libs/sessions';
import { Bindings, type BoundSession } from './bindings';
import type { Chat } from './chat';
import { answer, type Plan } from './chat-decisions';
import type { PairedMessage } from './message';
import { assertFits } from './message-text';
import { HELP, NO_CONVERSATION, OUTDATED, describeRun, welcome } from './reply-texts';
import { Resender } from './resender';
import { RunControls } from './run-controls';
import { SessionBrowser } from './session-browser';
import { SessionChanger } from './session-changer';

/** Works out what a message means in the chat's current state. It only reads. */
@Injectable()
export class MessageInterpreter {
  constructor(
    private readonly bindings: Bindings,
    private readonly runs: Runs,
    private readonly controls: RunControls,
    private readonly browser: SessionBrowser,
    private readonly changer: SessionChanger,
    private readonly resender: Resender,
  ) {}

  async plan(received: PairedMessage, chat: Chat, now: Date): Promise<Plan> {
    const { command, isGuest, surface } = received;
    if (received.editOf) return this.resender.planEdit(received, chat);
    switch (command?.name) {
      case undefined:
        return isEmpty(received) ? {} : this.converse(received, chat, now);
      case 'pair':
        return answer([welcome(isGuest), surface.commandHint ?? []].flat().join(' '));
      case 'help':
        return answer([HELP, surface.commandHint ?? []].flat().join('\n\n'));
      case 'new':
        return this.leave(received, chat);
      case 'status':
        return this.status(received, chat);
      case 'stop':
      case 'skip':
        return this.controls.stop(received, chat, command.name);
      case 'approve':
      case 'deny':
        return this.controls.resolve(received, chat, command.name, command.argument);
      case 'sessions':
        return this.browser.list(received);
      case 'search':
        return this.browser.search(received, command.argument);
      case 'join':
        return this.browser.join(received, chat, command.argument);
      case 'retry':
        return this.resender.planRetry(received, chat, command.argument);
      case 'edit':
        return this.resender.planEdit(received, chat);
      case 'title':
      case 'archive':
      case 'mode':
      case 'refresh':
        return this.changer.plan(received, chat, command.name, now);
    }
  }

  private async converse(received: PairedMessage, chat: Chat, now: Date): Promise<Plan> {
    assertHasScope(received.grant, 'run.write');
    assertFits(received);
    // A question of another conversation, such as a schedule's, is answered without leaving this one.
    const aside = await this.answerTo(received, await this.bindings.otherOf(received, chat));
    if (aside) return aside;
    const target = await this.bindings.targetOf(received, chat, now);
    const intent = { kind: 'submit', sessionId: target.id, fromRevision: target.revision } as const;
    return (await this.answerTo(received, target)) ?? { events: target.events, intent };
  }

  /** Returns undefined unless the session waits for the answer to a question. */
  private async answerTo(
    received: PairedMessage,
    asking?: BoundSession,
  ): Promise<Plan | undefined> {
    const waiting = asking?.session?.run && (await this.runs.innermost(asking.session.run));
    if (!asking?.follow || waiting?.suspension?.kind !== 'USER') return undefined;
    const { questionId } = waiting.suspension;
    if (await this.controls.precedes(received, addressOf('run', waiting.id), questionId))
      return answer(OUTDATED);
    return { intent: { kind: 'answer', runId: waiting.id, questionId, follow: asking.follow } };
  }

  private async status(received: PairedMessage, chat: Chat): Promise<Plan> {
    const session = (await this.bindings.currentOf(received, chat))?.session;
    if (!session) return answer(NO_CONVERSATION);
    const { id, agent, mode, run } = session;
    const doing = describeRun(run && (await this.runs.innermost(run)));
    const taint =
      session.tainted && received.to.isPrivate
        ? "\nIt holds files or other people's words, so I am stricter about what I do. Write /new to leave them behind."
        : '';
    return answer(`${doing}\nSession ${id}, agent ${agent.name}, mode ${mode}.${taint}`);
  }

  private async leave(received: PairedMessage, chat: Chat): Promise<Plan> {
    assertHasScope(received.grant, 'session.write');
    const current = await this.bindings.currentOf(received, chat);
    if (current?.follow && received.place.kind === 'thread')
      return answer('I am still busy in this thread. Wait, or write /stop first.');
    const aside = current?.follow ? ' What I was doing goes on, unless you write /stop.' : '';
    const sessionId = current?.id ?? chat.interjection?.sessionId;
    return {
      events: sessionId ? [{ type: 'chat.unbound', data: { sessionId } }] : [],
      ...answer(`Your next message begins a new conversation.${aside}`),
    };
  }
}
