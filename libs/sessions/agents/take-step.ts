import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { AgentFailure, modelStep } from '#libs/adapters/model';
import type { Effort, SessionEvent } from '#libs/contracts';
import {
  History,
  cancelRun,
  directStep,
  effortLeft,
  effortOf,
  instantAfter,
  offerStep,
  readSteers,
  recordStep,
  tooManySteps,
  type Claim,
  type Run,
  type Step,
} from '#libs/engine';
import { Grants, newId } from '#libs/identity';
import { Settings } from '#libs/settings';
import type { ClaimedRun } from '../local-worker';
import type { SessionRun } from '../run-decision';
import { Runs } from '../runs';
import { ToolSets } from '../tools/tool-sets';
import { Transcripts } from '../transcripts';
import { BudgetGuard } from '../usage/budget-guard';
import { Watchers } from '../watchers';
import type { AgentDefinition } from './agent';
import { AgentDirectory } from './directory';
import { ModelTitles } from './titles';
import { ModelTurns } from './turns';

/** Has the session's agent take one step. Returns the run afterwards, or null if it has ended. */
export class TakeStep extends Command<Run | null> {
  constructor(
    readonly claimed: ClaimedRun,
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
    private readonly titles: ModelTitles,
    private readonly budget: BudgetGuard,
    private readonly watchers: Watchers,
    private readonly settings: Settings,
  ) {}

  async execute({ claimed, signal }: TakeStep): Promise<Run | null> {
    // The claim may be old by now, but a run's agent and submitter never change.
    const { claim, session, run } = claimed;
    const { definition } = await this.directory.versionOf(session.agent);
    const { limits } = await this.directory.profileOf(session.agent);
    if (definition.engine === 'direct') return this.takeDirectStep(claim, limits);

    const [current, { revoked }] = await Promise.all([
      this.runs.claimed(claim),
      this.grants.of(run.submitter),
    ]);
    if (revoked) return this.runs.decideUnder(claim, cancelAsRevoked);
    assertStepLeft(current.run, limits);
    if (current.run.hasUnread) return this.runs.decideUnder(claim, readSteers);
    if (definition.engine !== 'model') return this.offer(current);
    const step = await this.withAudience(await this.askModel(current, definition, signal), current);
    const after = await this.runs.decideUnder(claim, (latest, context) =>
      recordStep(context.session, latest, step, limits),
    );
    this.titles.propose(current, definition.model);
    return after;
  }

  /** This step has no effect, so it can rest on cached state, which its append then checks. */
  private takeDirectStep(claim: Claim, limits: Effort): Promise<Run | null> {
    return this.runs.decideUnder(claim, {
      gather: async (run, { session, revision, others }) => {
        if ((await this.grants.of(run.submitter, others)).revoked) return undefined;
        assertStepLeft(run, limits);
        const history = History.of(await this.transcripts.eventsOfActiveRun(run.id, revision));
        const step = directStep(history, await this.tools.describe(session));
        return this.withAudience({ messageId: newId(), ...step }, { session, run });
      },
      decide: (run, step, { session }) => {
        if (!step) return cancelAsRevoked(run);
        return run.hasUnread ? readSteers(run) : recordStep(session, run, step, limits);
      },
    });
  }

  /** Notes whether the step is an answer that nobody would see. */
  private async withAudience(
    step: AgentStep,
    { session, run }: SessionRun,
  ): Promise<AgentStep & { unwatched: boolean }> {
    const isAnswer = step.proposals.length === 0 && !step.failure;
    return { unwatched: isAnswer && (await this.watchers.wouldMiss(session, run)), ...step };
  }

  private async offer({ claim, session }: ClaimedRun): Promise<Run | null> {
    await this.budget.assertNotUsedUp(session.principalId);
    const waitMs = this.settings.limits.workerWaitSeconds * 1000;
    return this.runs.decideUnder(claim, (run, { now }) =>
      offerStep(run, { agent: session.agent.name, deadline: instantAfter(now, waitMs) }),
    );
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

function cancelAsRevoked(run: Run): SessionEvent[] {
  return cancelRun(run, 'submitter_revoked');
}

function assertStepLeft(run: Run, limits: Effort): void {
  if (effortLeft(run, limits).steps > 0) return;
  const { code, detail } = tooManySteps(effortOf(run).steps);
  throw new AgentFailure(code, detail);
}
