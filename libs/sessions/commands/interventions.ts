import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { ApprovalDecision, Resolved, RunAccepted, Trust, WaitStopped } from '#libs/contracts';
import {
  STATUS_AFTER,
  answerQuestion,
  resolveApproval,
  stopRun,
  stopWaiting,
  type Run,
  type Session,
} from '#libs/engine';
import { originOf, type Caller } from '#libs/identity';
import { addressOf } from '../addresses';
import { Drafts } from '../drafts';
import { Runs } from '../runs';
import { ToolSets } from '../tools/tool-sets';
import { Transcripts } from '../transcripts';

export class ResolveApproval extends Command<Resolved> {
  constructor(
    readonly caller: Caller,
    readonly approvalId: string,
    readonly decision: ApprovalDecision,
    readonly reason: string | null = null,
  ) {
    super();
  }
}

@CommandHandler(ResolveApproval)
export class ResolveApprovalHandler implements ICommandHandler<ResolveApproval> {
  constructor(private readonly runs: Runs) {}

  async execute({ caller, approvalId, decision, reason }: ResolveApproval): Promise<Resolved> {
    const by = caller.credential;
    let winner = by;
    const events = await this.runs.decideFor(caller, 'approval', approvalId, (run, { now }) => {
      winner = run.approvals.find(({ id }) => id === approvalId)?.resolvedBy ?? by;
      return resolveApproval(run, { approvalId, decision, reason, by, now });
    });
    return {
      id: approvalId,
      decision,
      status: STATUS_AFTER[decision],
      resolvedBy: originOf(winner),
      alreadyResolved: events.length === 0,
    };
  }
}

export class AnswerQuestion extends Command<RunAccepted> {
  constructor(
    readonly caller: Caller,
    readonly runId: string,
    readonly questionId: string,
    readonly content: string,
    readonly trust: Trust = 'USER',
  ) {
    super();
  }
}

@CommandHandler(AnswerQuestion)
export class AnswerQuestionHandler implements ICommandHandler<AnswerQuestion> {
  constructor(private readonly runs: Runs) {}

  async execute({ caller, runId, ...answer }: AnswerQuestion): Promise<RunAccepted> {
    await this.runs.decideFor(caller, 'run', runId, (run, { session }) =>
      answerQuestion(session, run, { ...answer, by: caller.credential }),
    );
    return { runId };
  }
}

/**
 * This also reaches a wait in a child run. With `callId` it ends only the wait for that call, so a
 * repeat cannot end a later wait.
 */
export class StopWaiting extends Command<WaitStopped> {
  constructor(
    readonly caller: Caller,
    readonly runId: string,
    readonly callId?: string,
  ) {
    super();
  }
}

@CommandHandler(StopWaiting)
export class StopWaitingHandler implements ICommandHandler<StopWaiting> {
  constructor(
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly toolSets: ToolSets,
  ) {}

  async execute({ caller, runId, callId }: StopWaiting): Promise<WaitStopped> {
    const active = await this.runs.active(addressOf('run', runId));
    const waitingRunId = active ? (await this.runs.innermost(active.run)).id : runId;
    const events = await this.runs.decideFor(caller, 'run', waitingRunId, {
      gather: (run, { session }) => {
        const wait = run.suspension;
        const isMeant = wait?.kind === 'HAND_OFF' && (callId ?? wait.callId) === wait.callId;
        return isMeant ? this.callsTo(wait.deviceId, session, run) : undefined;
      },
      decide: (run, callIds) => (callIds ? stopWaiting(run, callIds) : []),
    });
    const callIds = events.flatMap(({ type, data }) =>
      type === 'tool.settled' ? data.callId : [],
    );
    return { runId, callIds };
  }

  /** The fold learns a call's device only when it is dispatched, so this goes by the proposals. */
  private async callsTo(deviceId: string, session: Session, run: Run): Promise<string[]> {
    const pinned = await this.toolSets.describe(session);
    const tools = new Set(pinned.filter((it) => it.deviceId === deviceId).map(({ name }) => name));
    return (await this.transcripts.eventsOfRun(run.id)).flatMap(({ type, data }) =>
      type === 'tool.proposed' && tools.has(data.tool) ? data.callId : [],
    );
  }
}

export class CancelRun extends Command<RunAccepted> {
  constructor(
    readonly caller: Caller,
    readonly runId: string,
  ) {
    super();
  }
}

@CommandHandler(CancelRun)
export class CancelRunHandler implements ICommandHandler<CancelRun> {
  constructor(
    private readonly runs: Runs,
    private readonly drafts: Drafts,
  ) {}

  async execute({ caller, runId }: CancelRun): Promise<RunAccepted> {
    await this.runs.decideFor(caller, 'run', runId, {
      gather: () => this.drafts.replyOf(runId)?.data,
      decide: (run, draft, { session }) => stopRun(session, run, draft),
    });
    return { runId };
  }
}
