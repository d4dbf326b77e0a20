import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { AgentFailure, modelStep } from '#libs/adapters/model';
import {
  History,
  cancelRun,
  directStep,
  effortLeft,
  effortOf,
  instantAfter,
  offerStep,
  recordStep,
  tooManySteps,
  type Claim,
  type Run,
  type Step,
} from '#libs/engine';
import { Grants, newId } from '#libs/identity';
import { Settings } from '#libs/settings';
import { Runs, type ClaimedRun } from '../runs';
import { ToolSets } from '../tools/tool-sets';
import { Transcripts } from '../transcripts';
import { BudgetGuard } from '../usage/budget-guard';
import { Watchers } from '../watchers';
import type { AgentDefinition } from './agent';
import { AgentDirectory } from './directory';
import { ModelTurns } from './turns';

/** Has the session's agent take one step. Returns the run afterwards, or null if it has ended. */
export class TakeStep extends Command<Run | null> {
  constructor(
    readonly claim: Claim,
    readonly signal: AbortSignal,
  ) {
    super();
  }
}

type AgentStep = Step & { readonly messageId: string };

@CommandHandler(TakeStep)
export class TakeStepHandler implements ICommandHandler<TakeStep> {
  constructor(
    private readonly runs: Runs,
    private readonly grants: Grants,
    private readonly directory: AgentDirectory,
    private readonly transcripts: Transcripts,
    private readonly tools: ToolSets,
    private readonly turns: ModelTurns,
    private readonly budget: BudgetGuard,
    private readonly watchers: Watchers,
    private readonly settings: Settings,
  ) {}

  async execute({ claim, signal }: TakeStep): Promise<Run | null> {
    const claimed = await this.runs.claimed(claim);
    const { session, run } = claimed;
    if ((await this.grants.of(run.submitter)).revoked)
      return this.runs.decideUnder(claim, (current) => cancelRun(current, 'submitter_revoked'));
    const { limits } = await this.directory.profileOf(session.agent);
    if (effortLeft(run, limits).steps <= 0) {
      const { code, detail } = tooManySteps(effortOf(run).steps);
      throw new AgentFailure(code, detail);
    }

    const { definition } = await this.directory.versionOf(session.agent);
    if (definition.engine === 'worker') return this.offer(claimed);
    const step = await (definition.engine === 'model'
      ? this.askModel(claimed, definition, signal)
      : this.runDirectAgent(claimed));
    const isAnswer = step.proposals.length === 0 && !step.failure;
    const unwatched = isAnswer && (await this.watchers.wouldMiss(session, run));
    return this.runs.decideUnder(claim, (current, context) =>
      recordStep(context.session, current, { ...step, unwatched }, limits),
    );
  }

  private async offer({ claim, session }: ClaimedRun): Promise<Run | null> {
    await this.budget.assertNotUsedUp(session.principalId);
    const waitMs = this.settings.limits.workerWaitSeconds * 1000;
    return this.runs.decideUnder(claim, (run, { now }) =>
      offerStep(run, { agent: session.agent.name, deadline: instantAfter(now, waitMs) }),
    );
  }

  private async runDirectAgent({ session, run }: ClaimedRun): Promise<AgentStep> {
    const events = await this.transcripts.eventsOfRun(run.id);
    const tools = await this.tools.describe(session);
    return { ...directStep(History.of(events), tools), messageId: newId() };
  }

  private async askModel(
    claimed: ClaimedRun,
    agent: AgentDefinition & { engine: 'model' },
    signal: AbortSignal,
  ): Promise<AgentStep> {
    const { models, limits } = this.settings;
    const model = models.find(agent.model);
    if (!model)
      throw new AgentFailure(
        'model.not_configured',
        `This session's agent ${models.problemWith(agent.model) ?? ''}`,
      );
    return modelStep({ model, limits, turn: await this.turns.of(claimed, model, signal) }, agent);
  }
}
