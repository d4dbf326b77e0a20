import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { Conflict, type Trust } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { assertHasScope } from '#libs/identity';
import {
  AnswerQuestion,
  CancelRun,
  OpenSession,
  ResolveApproval,
  StopWaiting,
  SubmitMessage,
  Transcripts,
  addressOf,
  sessions,
} from '#libs/sessions';
import type { Content, Intent } from './events';
import { callerOf, decisionIn, type PairedMessage } from './message';
import { say } from './reply-texts';

/** Carries out a message's intent with the commands that the REST API uses. Each of them is idempotent. */
@Injectable()
export class IntentExecutor {
  constructor(
    private readonly commands: CommandBus,
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
  ) {}

  async perform(received: PairedMessage, intent: Intent): Promise<Content[]> {
    const caller = callerOf(received);
    switch (intent.kind) {
      case 'submit':
        return [await this.submit(received, intent.sessionId)];
      case 'answer':
        await this.answer(received, intent.runId, intent.questionId);
        return [intent.follow];
      case 'stop':
        assertHasScope(caller, 'run.cancel');
        await this.commands.execute(new CancelRun(caller, intent.follow.runId));
        return [intent.follow];
      case 'skip':
        assertHasScope(caller, 'run.cancel');
        await this.commands.execute(new StopWaiting(caller, intent.follow.runId, intent.callId));
        return [intent.follow];
      case 'resolve': {
        assertHasScope(caller, 'approval.resolve');
        const { reason } = decisionIn(received.command?.argument ?? '');
        const { approvalId, decision } = intent;
        await this.commands.execute(new ResolveApproval(caller, approvalId, decision, reason));
        return [say(decision === 'approve' ? 'Approved.' : 'Denied.')];
      }
    }
  }

  private async submit(received: PairedMessage, sessionId: string): Promise<Content> {
    const caller = callerOf(received);
    assertHasScope(caller, 'run.write');
    if (!(await this.streams.load(sessions, sessionId)).state) {
      assertHasScope(caller, 'session.write');
      const request = { agent: received.surface.agent, shared: !received.to.isPrivate };
      await this.commands.execute(new OpenSession(caller, request, { sessionId }));
    }
    const message = { content: received.text, trust: trustOf(received) };
    const { runId } = await this.commands.execute(
      new SubmitMessage(caller, sessionId, message, received.key),
    );
    return { kind: 'run', runId, fromRevision: 0 };
  }

  private async answer(received: PairedMessage, runId: string, questionId: string): Promise<void> {
    const caller = callerOf(received);
    assertHasScope(caller, 'run.write');
    try {
      await this.commands.execute(
        new AnswerQuestion(caller, runId, questionId, received.text, trustOf(received)),
      );
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      // After a crash, the answer that is stored already may be this very message.
      const record = await this.transcripts.ofRun(addressOf('run', runId));
      const wasThisMessage = record?.events.some(
        ({ type, correlationId }) => type === 'question.answered' && correlationId === received.key,
      );
      if (!wasThisMessage) throw error;
    }
  }
}

function trustOf({ isGuest, isForwarded }: PairedMessage): Trust {
  if (isGuest) return 'GUEST';
  return isForwarded ? 'EXTERNAL_UNTRUSTED' : 'USER';
}
