import { Injectable } from '@nestjs/common';
import type { Credential } from '#libs/contracts';
import { requestersOf } from '#libs/engine';
import { Leases, Streams } from '#libs/eventing';
import type { ChatNotice, ChatNotices, ScheduledRun } from '#libs/features/ports';
import { activePairingOf, derivedId, senderIdOf, senders } from '#libs/identity';
import { Runs, addressOf, sessions } from '#libs/sessions';
import { NEW_CHAT, chatIdOf, chats, type Chat } from './chat';
import { queueOccurrence, queueReply } from './chat-decisions';
import type { ChatEvent, Content, Destination } from './events';
import { AskingChats } from './ports';

/** Brings what happens outside a chat's own runs into that chat. */
@Injectable()
export class NoticeForwarder implements ChatNotices {
  constructor(
    private readonly streams: Streams,
    private readonly runs: Runs,
    private readonly askers: AskingChats,
    private readonly leases: Leases,
  ) {}

  async show({ id: pairingId, principalId }: Credential, notice: ChatNotice): Promise<void> {
    const content = contentOf(notice);
    if (content.kind === 'approval' && !(await this.isNewTo(pairingId, content.approvalId))) return;
    const queue = (to: Destination, it: Content): Promise<void> =>
      this.decide(to, principalId, notice.runId ?? notice.id, (chat) =>
        queueReply(chat, derivedId('reply', to.chatId, notice.approvalId ?? notice.id), it, to),
      );

    if (content.kind === 'late_result') {
      const askedIn = await this.rootSessionOf(content.runId);
      const asker = await this.askers.find(pairingId, askedIn);
      if (asker) await queue(asker, { ...content, askedIn });
      if (asker?.isPrivate) return;
    }
    const home = await this.homeOf(pairingId);
    if (home) await queue(home, content);
  }

  /** A schedule's run may use personal tools, so it never speaks where others read. */
  async follow({ id, principalId }: Credential, run: ScheduledRun): Promise<void> {
    const { runId, scheduleId, askedIn } = run;
    const home = await this.homeOf(id);
    if (!home) return;
    const asker = askedIn === null ? undefined : await this.askers.find(id, askedIn);
    const to = asker?.isPrivate ? asker : home;
    await this.decide(to, principalId, runId, (chat) =>
      queueOccurrence(chat, { kind: 'run', runId, fromRevision: 0, scheduleId }, to),
    );
  }

  /** A guest, and a pairing that has ended, have no private chat. */
  private async homeOf(pairingId: string): Promise<Destination | undefined> {
    const senderId = senderIdOf(pairingId);
    const { state: sender } = await this.streams.load(senders, senderId);
    const pairing = activePairingOf(sender);
    if (!sender || pairing?.id !== pairingId || pairing.guest) return undefined;
    const { deviceId, home: address } = sender;
    const chatId = chatIdOf(deviceId, senderId, { kind: 'direct' });
    return { chatId, deviceId, pairingId, address, isPrivate: true };
  }

  /** A private chat that follows the run shows the approval itself, after what the agent said before it. */
  private async isNewTo(pairingId: string, approvalId: string): Promise<boolean> {
    const active = await this.runs.active(addressOf('approval', approvalId));
    if (!active) return false;
    return active.session.shared || requestersOf(active.run).every(({ id }) => id !== pairingId);
  }

  private async rootSessionOf(runId: string): Promise<string> {
    const { sessionId } = addressOf('run', runId);
    for await (const { type, data } of this.streams.read(sessions, sessionId, 0, 1))
      if (type === 'session.opened' && data.parentRunId)
        return this.rootSessionOf(data.parentRunId);
    return sessionId;
  }

  private async decide(
    { chatId }: Destination,
    principalId: string,
    correlationId: string,
    decision: (chat: Chat) => ChatEvent[],
  ): Promise<void> {
    const author = { actor: this.leases.actor, principalId, correlationId };
    await this.streams.decide(chats, chatId, author, (chat = NEW_CHAT) => decision(chat));
  }
}

function contentOf({ id, kind, runId, approvalId, scheduleId }: ChatNotice): Content {
  if (kind === 'approval' && approvalId) return { kind, approvalId };
  if (kind === 'late_result' && runId) return { kind, runId, eventId: id };
  if (kind === 'run_failed' && runId) return { kind: 'run_cancelled', runId };
  if ((kind === 'schedule_paused' || kind === 'schedule_skipped') && scheduleId)
    return { kind, scheduleId };
  throw new Error(`A chat cannot show a notice of the kind ${kind}.`);
}
