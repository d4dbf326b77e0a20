import { Injectable } from '@nestjs/common';
import type { Credential } from '#libs/contracts';
import { requestersOf } from '#libs/engine';
import { Leases, Streams } from '#libs/eventing';
import type { ChatNotice, ChatNotices } from '#libs/features/ports';
import { derivedId, senderIdOf, senders } from '#libs/identity';
import { Runs, addressOf } from '#libs/sessions';
import { NEW_CHAT, chatIdOf, chats, queueReply } from './chat';
import type { Content } from './events';

@Injectable()
export class NoticeForwarder implements ChatNotices {
  constructor(
    private readonly streams: Streams,
    private readonly runs: Runs,
    private readonly leases: Leases,
  ) {}

  async show({ id: pairingId, principalId }: Credential, notice: ChatNotice): Promise<void> {
    const content = contentOf(notice);
    if (content.kind === 'approval' && !(await this.isNewTo(pairingId, content.approvalId))) return;

    const senderId = senderIdOf(pairingId);
    const { state: sender } = await this.streams.load(senders, senderId);
    if (!sender) return;
    const { deviceId, home: address } = sender;
    const chatId = chatIdOf(deviceId, senderId, { kind: 'direct' });
    const replyId = derivedId('reply', chatId, notice.approvalId ?? notice.id);
    const to = { chatId, deviceId, pairingId, address, isPrivate: true };
    const correlationId = notice.runId ?? notice.id;
    const author = { actor: this.leases.actor, principalId, correlationId };
    await this.streams.decide(chats, chatId, author, (chat = NEW_CHAT) =>
      queueReply(chat, replyId, content, to),
    );
  }

  /** A private chat that follows the run shows the approval itself, after what the agent said before it. */
  private async isNewTo(pairingId: string, approvalId: string): Promise<boolean> {
    const active = await this.runs.active(addressOf('approval', approvalId));
    if (!active) return false;
    return active.session.shared || requestersOf(active.run).every(({ id }) => id !== pairingId);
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
