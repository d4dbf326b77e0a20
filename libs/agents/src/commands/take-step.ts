import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Grants } from '#libs/access';
import { newId } from '#libs/identity';
import {
  Drafts,
  Runs,
  ToolPinning,
  Transcripts,
  addressOf,
  cancelRun,
  claimedRun,
  recordStep,
  type Claim,
  type Run,
  type Session,
  type Step,
} from '#libs/sessions';
import { Limits, Settings } from '#libs/settings';
import { directStep } from '../direct';
import { AgentDirectory } from '../directory';
import { AgentFailure, type Turn } from '../turn';

/** Lets the session's agent speak once. Answers the run as it then is, if it is still active. */
export class TakeStep extends Command<Run | null> {
  constructor(
    readonly claim: Claim,
    readonly signal: AbortSignal,
  ) {
    super();
  }
}

@CommandHandler(TakeStep)
export class TakeStepHandler implements ICommandHandler<TakeStep> {
  constructor(
    private readonly runs: Runs,
    private readonly grants: Grants,
    private readonly directory: AgentDirectory,
    private readonly transcripts: Transcripts,
    private readonly tools: ToolPinning,
    private readonly drafts: Drafts,
    private readonly settings: Settings,
    private readonly limits: Limits,
  ) {}

  async execute({ claim, signal }: TakeStep): Promise<Run | null> {
    const { session, run } = claimedRun((await this.runs.active(claim))?.session, claim);
    if ((await this.grants.of(run.submitter)).revoked) {
      return this.runs.decideUnder(claim, (current) => cancelRun(current, 'submitter_revoked'));
    }
    if (run.steps >= this.limits.stepsPerRun) {
      throw new AgentFailure(
        'run.step_limit',
        `The agent took ${run.steps} steps without finishing.`,
      );
    }
    const messageId = newId();
    const step = await this.think(session, await this.turnOf(session, run, messageId, signal));
    return this.runs.decideUnder(claim, (current, context) =>
      recordStep(context.session, current, { ...step, messageId }),
    );
  }

  private async think(session: Session, turn: Turn): Promise<Step> {
    const definition = await this.directory.definitionOf(session.agent);
    if (definition.engine === 'direct') return directStep(turn);
    if (!this.settings.model) {
      const detail = `This session uses ${definition.model}, but THROUGHLINE_MODEL is no longer set.`;
      throw new AgentFailure('model.not_configured', detail);
    }
    // Loaded on first use: the SDK is a large part of start-up time and memory.
    const { modelStep } = await import('../model/model-step.js');
    const silenceMs = this.limits.modelSilenceSeconds * 1000;
    return modelStep({ ...this.settings.model, ...definition, silenceMs }, turn);
  }

  private async turnOf(
    session: Session,
    { id: runId }: Run,
    messageId: string,
    signal: AbortSignal,
  ): Promise<Turn> {
    let offset = 0;
    return {
      signal,
      tools: await this.tools.describe(session.toolSetId),
      history: () => this.transcripts.read(session.id),
      run: async () => (await this.transcripts.ofRun(addressOf('run', runId)))?.events ?? [],
      draft: (text) => {
        this.drafts.publish({ type: 'message.delta', data: { runId, messageId, offset, text } });
        offset += text.length;
      },
    };
  }
}
