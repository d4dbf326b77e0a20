import { Injectable } from '@nestjs/common';
import { isFinished, type Run } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { senderIdOf, senders, type Grant } from '#libs/identity';
import { Runs, Transcripts, addressOf, type RunRecord } from '#libs/sessions';
import type { Chat, Reply } from './chat';
import type { RunContent } from './events';
import { NoticeRenderer } from './notice-renderer';
import { PrincipalActivity } from './ports';
import { describeApproval, describeRun, describeSessions } from './reply-texts';

export interface ReplyText {
  /** The id is unique within its reply, and always stands for the same words. */
  readonly id: string;
  readonly words: string;
  readonly approvalId?: string;
}

/** An incomplete reply gains more texts as its run goes on. */
interface RenderedReply {
  readonly texts: readonly ReplyText[];
  readonly isComplete: boolean;
}

interface RenderContext {
  readonly chat: Chat;
  readonly reply: Reply;
  readonly grant: Grant;
}

/** Renders a reply from the current log, so that nothing is sent that has since been settled or erased. */
@Injectable()
export class ReplyRenderer {
  constructor(
    private readonly streams: Streams,
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly activity: PrincipalActivity,
    private readonly notices: NoticeRenderer,
  ) {}

  async render(context: RenderContext): Promise<RenderedReply> {
    const { content } = context.reply;
    const whole = (...texts: ReplyText[]): RenderedReply => ({ texts, isComplete: true });
    switch (content.kind) {
      case 'words':
        return whole({ id: 'words', words: content.text });
      case 'sessions': {
        const sessions = await this.activity.sessionsAmong(content.sessionIds);
        return whole({ id: 'sessions', words: describeSessions(content.sessionIds, sessions) });
      }
      case 'approval':
        return whole(...(await this.approval(context, content.approvalId)));
      case 'run':
        return this.run(context, content);
      default: {
        const words = await this.notices.render(content, context.grant);
        return words ? whole({ id: 'notice', words }) : whole();
      }
    }
  }

  private async run(
    context: RenderContext,
    { runId, fromRevision }: RunContent,
  ): Promise<RenderedReply> {
    const record = await this.transcripts.ofRun(addressOf('run', runId));
    if (!record) return { texts: [], isComplete: true };
    const said = record.events.flatMap(({ type, data, revision }) =>
      type === 'message.added' && data.role === 'assistant' && revision >= fromRevision
        ? { id: data.messageId, words: data.content }
        : [],
    );
    const isComplete = isFinished(record.run);
    const last = isComplete
      ? endingOf(record, context.reply)
      : await this.waitingTexts(context, await this.runs.innermost(record.run));
    return { texts: [...said, ...last], isComplete };
  }

  private async waitingTexts(context: RenderContext, run: Run): Promise<ReplyText[]> {
    const { suspension } = run;
    if (suspension?.kind === 'HAND_OFF')
      return [{ id: suspension.callId, words: describeRun(run) }];
    if (suspension?.kind === 'USER') {
      const { questionId: id } = suspension;
      const events = (await this.transcripts.ofRun(addressOf('run', run.id)))?.events ?? [];
      return events.flatMap(({ type, data }) =>
        type === 'question.asked' && data.questionId === id ? { id, words: data.question } : [],
      );
    }
    const pending = run.approvals.filter(({ status }) => status === 'pending');
    if (!mayShowApprovals(context))
      return pending.map(({ id }) => ({ id, words: 'I am waiting for an approval.' }));
    return (await Promise.all(pending.map(({ id }) => this.approval(context, id)))).flat();
  }

  private async approval(context: RenderContext, id: string): Promise<ReplyText[]> {
    if (!mayShowApprovals(context) || context.chat.shownApprovals.includes(id)) return [];
    const record = await this.transcripts.ofRun(addressOf('approval', id));
    if (!record?.run.approvals.some((it) => it.id === id && it.status === 'pending')) return [];
    const isForGuest = await this.isGuestRun(record.run);
    const mayDecide = context.grant.scopes.includes('approval.resolve');
    const [request] = record.events.flatMap(({ type, data }) =>
      type === 'approval.requested' && data.approvalId === id ? data : [],
    );
    if (!request) return [];
    const effect = await this.notices.effectOfForgetting(request, context.grant);
    const words = describeApproval(id, request, { isForGuest, mayDecide, effect });
    return [{ id, words, approvalId: id }];
  }

  private async isGuestRun({ submitter: { kind, id } }: Run): Promise<boolean> {
    if (kind !== 'pairing') return false;
    const { state: sender } = await this.streams.load(senders, senderIdOf(id));
    return sender?.pairings.some((it) => it.id === id && it.guest) ?? false;
  }
}

function mayShowApprovals({ reply, grant }: RenderContext): boolean {
  return reply.isPrivate && grant.scopes.includes('approval.read');
}

function endingOf({ events }: RunRecord, { isPrivate }: Reply): ReplyText[] {
  const last = events.at(-1);
  const ending = (words: string): ReplyText[] => [{ id: 'ending', words }];
  if (last?.type === 'run.cancelled') return ending('I have stopped.');
  // The detail may quote a provider, so only the principal sees it.
  if (last?.type === 'run.failed')
    return ending(`That failed (${last.data.code}).${isPrivate ? ` ${last.data.detail}` : ''}`);
  const reply = events.findLast((event) => event.type === 'message.added');
  return reply?.data.content.trim() === '' ? ending('The agent ended without a reply.') : [];
}
