import { Injectable } from '@nestjs/common';
import { Forbidden, MAX_BODY_BYTES, TooLarge, type ApprovalDecision } from '#libs/contracts';
import { assertHasScope, checkedId, newId } from '#libs/identity';
import { jsonBytes } from '#libs/platform/json';
import { Runs, Transcripts, addressOf, sessionOf, type RunAddress } from '#libs/sessions';
import { Bindings } from './bindings';
import type { Chat, Plan } from './chat';
import { decisionIn, type PairedMessage } from './message';
import { PrincipalActivity } from './ports';
import { HELP, OUTDATED, TOO_LONG, describeRun, say, shortCodeOf, welcome } from './reply-texts';

const LISTED_SESSIONS = 10;

/** Works out what a message means in the chat's current state. It only reads. */
@Injectable()
export class MessageInterpreter {
  constructor(
    private readonly bindings: Bindings,
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly activity: PrincipalActivity,
  ) {}

  async plan(received: PairedMessage, chat: Chat, now: Date): Promise<Plan> {
    const { command, isGuest } = received;
    switch (command?.name) {
      case undefined:
        return received.text.trim() === '' ? {} : this.converse(received, chat, now);
      case 'pair':
        return answer(welcome(isGuest));
      case 'help':
        return answer(HELP);
      case 'new':
        return this.leave(received, chat);
      case 'status':
        return this.status(received, chat);
      case 'stop':
      case 'skip':
        return this.stop(received, chat, command.name);
      case 'approve':
      case 'deny':
        return this.resolve(received, chat, command.name, command.argument);
      case 'sessions':
        return this.list(received);
      case 'join':
        return this.join(received, chat, command.argument);
    }
  }

  private async converse(received: PairedMessage, chat: Chat, now: Date): Promise<Plan> {
    assertHasScope(received.grant, 'run.write');
    if (jsonBytes(received.text) > MAX_BODY_BYTES) throw new TooLarge(TOO_LONG);
    const current = await this.bindings.currentOf(received, chat);
    const waiting = current?.session?.run && (await this.runs.innermost(current.session.run));
    if (current?.follow && waiting?.suspension?.kind === 'USER') {
      const { questionId } = waiting.suspension;
      if (await this.precedes(received, addressOf('run', waiting.id), questionId))
        return answer(OUTDATED);
      return { intent: { kind: 'answer', runId: waiting.id, questionId, follow: current.follow } };
    }
    if (current && (waiting || !(await this.bindings.isOutdated(current, chat, now))))
      return { intent: { kind: 'submit', sessionId: current.id } };

    assertHasScope(received.grant, 'session.write');
    const sessionId = newId();
    const bound = await this.bindings.bind(received, sessionId, received.surface.agent);
    return { events: [bound], intent: { kind: 'submit', sessionId } };
  }

  private async status(received: PairedMessage, chat: Chat): Promise<Plan> {
    const session = (await this.bindings.currentOf(received, chat))?.session;
    if (!session) return answer('There is no conversation here yet. Your next message begins one.');
    const { id, agent, mode, run } = session;
    const doing = describeRun(run && (await this.runs.innermost(run)));
    return answer(`${doing}\nSession ${id}, agent ${agent.name}, mode ${mode}.`);
  }

  private async leave(received: PairedMessage, chat: Chat): Promise<Plan> {
    assertHasScope(received.grant, 'session.write');
    const current = await this.bindings.currentOf(received, chat);
    if (current?.follow && received.place.kind === 'thread')
      return answer('I am still busy in this thread. Wait, or write /stop first.');
    const aside = current?.follow ? ' What I was doing goes on, unless you write /stop.' : '';
    return {
      events: current ? [{ type: 'chat.unbound', data: { sessionId: current.id } }] : [],
      ...answer(`Your next message begins a new conversation.${aside}`),
    };
  }

  /** Targets the run of the chat's session, or else a run that the chat has left and still follows. */
  private async stop(received: PairedMessage, chat: Chat, kind: 'stop' | 'skip'): Promise<Plan> {
    assertHasScope(received.grant, 'run.cancel');
    const followed = chat.replies.flatMap(({ content }) => (content.kind === 'run' ? content : []));
    const follow = (await this.bindings.currentOf(received, chat))?.follow ?? followed.at(-1);
    const active = follow && (await this.runs.active(addressOf('run', follow.runId)));
    if (!active) return answer(`There is nothing to ${kind}.`);
    if (received.isGuest && active.run.submitter.id !== received.to.pairingId)
      throw new Forbidden('A guest can stop only what they began.');
    if (kind === 'stop') return { intent: { kind, follow } };
    const { suspension } = await this.runs.innermost(active.run);
    if (suspension?.kind !== 'HAND_OFF') return answer('I am not waiting for a device.');
    return { intent: { kind, callId: suspension.callId, follow } };
  }

  /** Without a code, the command means the approval that it replies to, or the only open one shown in this chat. */
  private async resolve(
    received: PairedMessage,
    chat: Chat,
    decision: ApprovalDecision,
    argument: string,
  ): Promise<Plan> {
    if (received.isGuest) throw new Forbidden('A guest cannot approve or deny.');
    assertHasScope(received.grant, 'approval.resolve');
    const { name } = decisionIn(argument);
    if (decision === 'approve' && argument !== (name ?? ''))
      return answer('Write /approve alone, or with the code of the approval and nothing more.');
    const named = name?.startsWith('apr_') ? name : name ? undefined : received.approvalId;
    if (named) return { intent: { kind: 'resolve', approvalId: named, decision } };

    const pending = await this.activity.pendingApprovals(received.surface.principalId);
    const [approvalId, another] = pending.filter((id) =>
      name ? shortCodeOf(id) === name.toLowerCase() : chat.shownApprovals.includes(id),
    );
    if (another)
      return answer(
        `Several approvals are waiting. Write /${decision} and the code of the one you mean.`,
      );
    if (!approvalId) return answer('No such approval is waiting here.');
    return (await this.precedes(received, addressOf('approval', approvalId), approvalId))
      ? answer(OUTDATED)
      : { intent: { kind: 'resolve', approvalId, decision } };
  }

  /** Whether a recovered message is older than that question or approval, and so is no answer to it. */
  private async precedes(
    { recoveredFrom }: PairedMessage,
    run: RunAddress,
    id: string,
  ): Promise<boolean> {
    if (!recoveredFrom) return false;
    const asked = (await this.transcripts.ofRun(run))?.events.find(
      ({ type, data }) =>
        (type === 'question.asked' && data.questionId === id) ||
        (type === 'approval.requested' && data.approvalId === id),
    );
    return asked !== undefined && recoveredFrom < new Date(asked.at);
  }

  private async list(received: PairedMessage): Promise<Plan> {
    assertMayBrowseSessions(received);
    const { principalId } = received.surface;
    const recent = await this.activity.recentSessions(principalId, LISTED_SESSIONS);
    if (recent.length === 0) return answer('You have no conversations yet.');
    return { replies: [{ kind: 'sessions', sessionIds: recent.map(({ id }) => id) }] };
  }

  private async join(received: PairedMessage, chat: Chat, argument: string): Promise<Plan> {
    assertMayBrowseSessions(received);
    const id = /^\d{1,2}$/.test(argument)
      ? chat.listed[Number(argument) - 1]
      : argument.toLowerCase();
    if (!id) return answer("Write /join and a number from /sessions, or a session's id.");
    const { session: found, follow } = await this.bindings.read(checkedId(id, 'session'));
    const session = sessionOf(received.surface.principalId, found);
    if (session.shared)
      throw new Forbidden(
        'Others read and write in that conversation, so it cannot be joined in private.',
      );
    const joined = say(`You have joined session ${id}. ${describeRun(session.run)}`);
    const bound = await this.bindings.bind(received, id, session.agent.name);
    return { events: [bound], replies: follow ? [joined, follow] : [joined] };
  }
}

function answer(text: string): Plan {
  return { replies: [say(text)] };
}

function assertMayBrowseSessions({ isGuest, to, grant }: PairedMessage): void {
  if (isGuest) throw new Forbidden('A guest cannot list or join other conversations.');
  if (!to.isPrivate) throw new Forbidden('Ask me that in a direct chat.');
  assertHasScope(grant, 'session.read');
}
