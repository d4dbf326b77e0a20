import { Injectable } from '@nestjs/common';
import { buttonsFor } from '#libs/adapters/channels';
import type { Credential } from '#libs/contracts';
import { requestersOf, type Run } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { senderIdOf, senders } from '#libs/identity';
import { Transcripts, addressOf } from '#libs/sessions';
import { NoticeRenderer } from './notice-renderer';
import { ownText, plainText, type RenderContext, type ReplyText } from './reply-parts';
import { describeApproval } from './reply-texts';

/** Shows an approval once, and only where the principal alone reads it. */
@Injectable()
export class ApprovalRenderer {
  constructor(
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly notices: NoticeRenderer,
  ) {}

  async pendingIn(context: RenderContext, { approvals }: Run): Promise<ReplyText[]> {
    const pending = approvals.filter(({ status }) => status === 'pending');
    if (!mayShowApprovals(context))
      return pending.map(({ id }) => ownText(id, 'I am waiting for an approval.'));
    return (await Promise.all(pending.map(({ id }) => this.render(context, id)))).flat();
  }

  async render(context: RenderContext, id: string): Promise<ReplyText[]> {
    if (!mayShowApprovals(context) || context.chat.shownApprovals.includes(id)) return [];
    const record = await this.transcripts.ofRun(addressOf('approval', id));
    if (!record?.run.approvals.some((it) => it.id === id && it.status === 'pending')) return [];
    const guests = await Promise.all(requestersOf(record.run).map((it) => this.isGuest(it)));
    const isForGuest = guests.includes(true);
    const mayDecide = context.grant.scopes.includes('approval.resolve');
    const [request] = record.events.flatMap(({ type, data }) =>
      type === 'approval.requested' && data.approvalId === id ? data : [],
    );
    if (!request) return [];
    const effect = await this.notices.effectOfForgetting(request, context.grant);
    const words = describeApproval(id, request, { isForGuest, mayDecide, effect });
    return [{ ...plainText(id, words), approvalId: id, buttons: mayDecide ? buttonsFor(id) : [] }];
  }

  private async isGuest({ kind, id }: Credential): Promise<boolean> {
    if (kind !== 'pairing') return false;
    const { state: sender } = await this.streams.load(senders, senderIdOf(id));
    return sender?.pairings.some((it) => it.id === id && it.guest) ?? false;
  }
}

function mayShowApprovals({ reply, grant }: RenderContext): boolean {
  return reply.isPrivate && grant.scopes.includes('approval.read');
}
