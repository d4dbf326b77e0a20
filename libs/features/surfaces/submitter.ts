import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { isEmpty } from '#libs/adapters/channels';
import { Conflict } from '#libs/contracts';
import { earlierSubmission, keyDigestOf } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { assertHasScope } from '#libs/identity';
import {
  AnswerQuestion,
  OpenSession,
  Runs,
  SubmitMessage,
  Transcripts,
  addressOf,
  sessions,
} from '#libs/sessions';
import { say } from './chat-decisions';
import type { Content, IntentOf } from './events';
import { callerOf, type PairedMessage } from './message';
import { MessageIntake } from './message-intake';
import { describeUnread } from './reply-texts';

/** Gives a message to its session, where it starts a run, joins one, or answers a question. */
@Injectable()
export class Submitter {
  constructor(
    private readonly commands: CommandBus,
    private readonly streams: Streams,
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly intake: MessageIntake,
  ) {}

  async submit(
    received: PairedMessage,
    { sessionId, fromRevision = 0 }: Omit<IntentOf<'submit'>, 'kind'>,
  ): Promise<Content[]> {
    const caller = callerOf(received);
    assertHasScope(caller, 'run.write');
    const earlier = await this.runThatTook(received, sessionId);
    if (earlier) return [{ kind: 'run', runId: earlier, fromRevision }];

    await this.open(received, sessionId);
    const { attachments, problems } = await this.intake.filesOf(received, sessionId);
    if (attachments.length === 0 && isEmpty({ ...received, files: [] })) return problems.map(say);
    const wording = await this.intake.wordingOf(received, sessionId, problems);
    const message = { ...wording, attachments, whenBusy: 'steer' } as const;
    const { runId } = await this.commands.execute(
      new SubmitMessage(caller, sessionId, message, received.key),
    );
    const wait = await this.waitBeforeReading(runId);
    return [...problems.concat(wait ?? []).map(say), { kind: 'run', runId, fromRevision }];
  }

  async answer(received: PairedMessage, intent: IntentOf<'answer'>): Promise<Content[]> {
    const { runId, questionId, follow } = intent;
    const caller = callerOf(received);
    assertHasScope(caller, 'run.write');
    const target = { ...follow, sessionId: addressOf('run', follow.runId).sessionId };
    // A quote of the question would only blur its answer.
    const isToQuestion = received.repliedTo?.sessionId === target.sessionId;
    const quotes = received.quotes?.filter(({ by }) => !isToQuestion || by !== 'assistant');
    const own = { ...received, quotes };
    // A submission answers the session's own question, and brings its files along in the same append.
    const hasFiles = Boolean(received.files?.length);
    if (hasFiles && runId === follow.runId) return this.submit(own, target);

    const { content, trust } = await this.intake.wordingOf(own, target.sessionId);
    const text = content || '[The answer is in files, which only the agent that called you gets.]';
    try {
      await this.commands.execute(new AnswerQuestion(caller, runId, questionId, text, trust));
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      // Somebody else may have answered first. After a crash, it may have been this very message.
      if (!(await this.hasAnswered(received, runId))) return this.submit(own, target);
    }
    return hasFiles ? this.submit({ ...own, text: '', quotes: [] }, target) : [follow];
  }

  async open(received: PairedMessage, sessionId: string): Promise<void> {
    if ((await this.streams.load(sessions, sessionId)).state) return;
    const caller = callerOf(received);
    assertHasScope(caller, 'session.write');
    const request = { agent: received.surface.agent, shared: !received.to.isPrivate };
    await this.commands.execute(new OpenSession(caller, request, { sessionId }));
  }

  /** A repeat need not read the same, as when a download fails this time, so its key alone decides. */
  async runThatTook({ to, key }: PairedMessage, sessionId: string): Promise<string | undefined> {
    const { state: session } = await this.streams.load(sessions, sessionId);
    const keyDigest = keyDigestOf(to.pairingId, key);
    return session && earlierSubmission(session, { keyDigest })?.madeId;
  }

  private async waitBeforeReading(runId: string): Promise<string | undefined> {
    const run = (await this.runs.active(addressOf('run', runId)))?.run;
    return run?.hasUnread ? describeUnread(await this.runs.innermost(run)) : undefined;
  }

  private async hasAnswered({ key }: PairedMessage, runId: string): Promise<boolean> {
    return (await this.transcripts.eventsOfRun(runId)).some(
      ({ type, correlationId }) => type === 'question.answered' && correlationId === key,
    );
  }
}
