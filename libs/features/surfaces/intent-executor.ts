import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { assertHasScope } from '#libs/identity';
import { CancelRun, ResolveApproval, StopWaiting } from '#libs/sessions';
import { say } from './chat-decisions';
import type { Content, Intent } from './events';
import { callerOf, decisionIn, type PairedMessage } from './message';
import { Resender } from './resender';
import { SessionChanger } from './session-changer';
import { Submitter } from './submitter';

/** Carries out a message's intent with the commands that the REST API uses. Each of them is idempotent. */
@Injectable()
export class IntentExecutor {
  constructor(
    private readonly commands: CommandBus,
    private readonly submitter: Submitter,
    private readonly resender: Resender,
    private readonly changer: SessionChanger,
  ) {}

  async perform(received: PairedMessage, intent: Intent): Promise<Content[]> {
    const caller = callerOf(received);
    switch (intent.kind) {
      case 'submit':
        return this.submitter.submit(received, intent);
      case 'answer':
        return this.submitter.answer(received, intent);
      case 'resend':
        return this.resender.perform(received, intent);
      case 'title':
      case 'archive':
      case 'mode':
      case 'refresh':
        return [say(await this.changer.perform(received, intent.kind, intent.sessionId))];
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
}
