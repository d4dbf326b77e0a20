import { Injectable } from '@nestjs/common';
import { Undeliverable, type OutboundFile } from '#libs/adapters/channels';
import { Refusal, safeFileName, type Attachment } from '#libs/contracts';
import { isFinished, type Session } from '#libs/engine';
import { Streams, isTemporary } from '#libs/eventing';
import { ArtifactTransfer } from '#libs/features/ports';
import { derivedId, type Grant } from '#libs/identity';
import {
  AgentDirectory,
  Runs,
  ToolSets,
  Transcripts,
  addressOf,
  sessions,
  type RunRecord,
} from '#libs/sessions';
import { ApprovalRenderer } from './approval-renderer';
import type { RunContent } from './events';
import { ownText, type RenderContext, type RenderedReply, type ReplyText } from './reply-parts';
import { describeFailure, describeRun, oneLine } from './reply-texts';
import { delayLeftIn, utterancesIn, type Utterance } from './run-story';

/** Renders what a run has said so far, and then what it waits for or how it ended. */
@Injectable()
export class RunRenderer {
  constructor(
    private readonly streams: Streams,
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly agents: AgentDirectory,
    private readonly tools: ToolSets,
    private readonly approvals: ApprovalRenderer,
    private readonly artifacts: ArtifactTransfer,
  ) {}

  async render(context: RenderContext, content: RunContent): Promise<RenderedReply> {
    const address = addressOf('run', content.runId);
    const record = await this.transcripts.ofRun(address);
    const { state: session } = await this.streams.load(sessions, address.sessionId);
    if (!record || !session) return { texts: [], isComplete: true };
    const isComplete = isFinished(record.run);
    // The direct agent only quotes its tools, whose output is not Markdown.
    const isMarkdown = (await this.agents.versionOf(session.agent)).definition.engine !== 'direct';
    const said = utterancesIn(record.events, content.fromRevision, isComplete);
    const last = isComplete
      ? [...endingOf(record, said, context), ...(await this.offerOfDevices(context, session))]
      : await this.waitingTexts(context, record, isMarkdown);
    const texts = [...said.map((it) => this.textOf(it, isMarkdown, context.grant)), ...last];
    return {
      texts: content.scheduleId ? await this.withHeading(context, session, texts) : texts,
      isComplete,
    };
  }

  private textOf(utterance: Utterance, isMarkdown: boolean, grant: Grant): ReplyText {
    const { id, content, isWarning, stopped, files } = utterance;
    const words = { text: content, isMarkdown: isMarkdown && !isWarning };
    const passages = stopped ? [words, { text: '(I have stopped here.)' }] : [words];
    return { id, passages, files: files.map((it) => this.fileOf(it, grant)), isOwnWords: true };
  }

  private fileOf({ id, name, mediaType, bytes }: Attachment, grant: Grant): OutboundFile {
    const read = (): Promise<Buffer> =>
      this.artifacts.read(grant, id).catch((error: unknown) => {
        const isFinal = error instanceof Refusal && !isTemporary(error);
        throw isFinal ? new Undeliverable((error as Refusal).message) : error;
      });
    return { name: safeFileName(name), mediaType, bytes, read };
  }

  private async waitingTexts(
    context: RenderContext,
    record: RunRecord,
    isMarkdown: boolean,
  ): Promise<ReplyText[]> {
    const run = await this.runs.innermost(record.run);
    const { suspension } = run;
    if (suspension?.kind === 'HAND_OFF') return [ownText(suspension.callId, describeRun(run))];
    const isOwn = run.id === record.run.id;
    const events = isOwn ? record.events : await this.transcripts.eventsOfRun(run.id);
    if (suspension?.kind === 'USER') {
      const { questionId: id } = suspension;
      return events.flatMap(({ type, data }) =>
        type === 'question.asked' && data.questionId === id
          ? { id, passages: [{ text: data.question, isMarkdown }] }
          : [],
      );
    }
    const seconds = delayLeftIn(events, new Date());
    if (seconds === undefined) return this.approvals.pendingIn(context, run);
    const delay = `The model's provider has a rate limit. I will try again in ${seconds} seconds.`;
    return [ownText('delay', delay)];
  }

  /** Tools can change only between runs, so the offer follows a reply. */
  private async offerOfDevices(context: RenderContext, session: Session): Promise<ReplyText[]> {
    const { chat, reply, grant } = context;
    const isCurrent = chat.binding?.sessionId === session.id && !session.run;
    if (!isCurrent || !reply.isPrivate || !grant.scopes.includes('session.write')) return [];
    const unseen = (await this.tools.compare(session, grant)).unseenDevices;
    const offerId = derivedId(session.id, ...unseen.map(({ id }) => id));
    if (unseen.length === 0 || chat.offers.includes(offerId)) return [];
    const slugs = unseen.map(({ slug }) => slug).join(', ');
    const words = `I cannot use ${slugs} in this conversation yet. Write /refresh if I should.`;
    const buttons = [{ label: 'Use it here', command: `/refresh ${session.id}` }];
    return [{ ...ownText('offer', words), offerId, buttons }];
  }

  /** Nobody has just asked for a schedule's run, so its first text says where it comes from. */
  private async withHeading(
    { reply }: RenderContext,
    session: Session,
    [first, ...rest]: readonly ReplyText[],
  ): Promise<ReplyText[]> {
    if (!first) return [];
    if (Object.keys(reply.sent).some((id) => id !== first.id)) return [first, ...rest];
    let title = '';
    for await (const { type, data } of this.transcripts.read(session.id, 0, 1))
      if (type === 'session.opened') title = data.title ?? '';
    const passages = [{ text: `Scheduled: ${oneLine(title)}` }, ...first.passages];
    return [{ ...first, passages }, ...rest];
  }
}

function endingOf(
  { run, events }: RunRecord,
  said: readonly Utterance[],
  { reply }: RenderContext,
): ReplyText[] {
  const last = events.at(-1);
  if (last?.type === 'run.cancelled')
    return said.some(({ stopped }) => stopped) ? [] : [ownText('ending', 'I have stopped.')];
  if (last?.type === 'run.failed') {
    // The detail may quote a provider, so only the principal sees it.
    const passages = [{ text: describeFailure(last.data, reply.isPrivate) }];
    return [{ id: 'ending', passages, buttons: [{ label: 'Retry', command: `/retry ${run.id}` }] }];
  }
  const { content, files = [] } = said.at(-1) ?? {};
  const isMute = content?.trim() === '' && files.length === 0;
  return isMute ? [ownText('ending', 'The agent ended without a reply.')] : [];
}
