import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Invalid, MAX_CALLS_PER_STEP, type Proposal, type RunAccepted } from '#libs/contracts';
import { endingOf, giveUpClaim, recordStep } from '#libs/engine';
import { originOf, type Caller } from '#libs/identity';
import { Settings } from '#libs/settings';
import { missingPriceMessage } from '../../usage/budget-guard';
import { MICROS, costMicrosOf } from '../../usage/ledger';
import { Meter } from '../../usage/meter';
import { Watchers } from '../../watchers';
import { AgentDirectory } from '../directory';
import { useOf } from '../turns';
import { OutsideClaims, type OutsideClaim } from './claims';

export interface ReportedUsage {
  readonly model?: string;
  readonly inputTokens: number;
  readonly cachedInputTokens?: number;
  readonly outputTokens: number;
  readonly cost?: number;
}

export interface OutsideStep {
  readonly text?: string;
  readonly calls?: readonly Proposal[];
  readonly ask?: string;
  readonly usage?: ReportedUsage;
}

/** Stores an outside agent's step like any other, and passes its calls to the core's own pipeline. */
export class SubmitStep extends Command<RunAccepted> {
  constructor(
    readonly caller: Caller,
    readonly claimId: string,
    readonly step: OutsideStep,
  ) {
    super();
  }
}

@CommandHandler(SubmitStep)
export class SubmitStepHandler implements ICommandHandler<SubmitStep> {
  constructor(
    private readonly claims: OutsideClaims,
    private readonly directory: AgentDirectory,
    private readonly meter: Meter,
    private readonly watchers: Watchers,
    private readonly settings: Settings,
  ) {}

  async execute({ caller, claimId, step }: SubmitStep): Promise<RunAccepted> {
    const { text = '', calls = [], ask, usage } = step;
    const question =
      ask === undefined ? [] : [{ tool: 'conversation.ask_user', arguments: { question: ask } }];
    const proposals = [...calls, ...question];
    if (proposals.length > MAX_CALLS_PER_STEP)
      throw new Invalid(`A step may have at most ${MAX_CALLS_PER_STEP} calls.`);

    const claimed = await this.claims.heldBy(caller, claimId);
    const { claim, messageId } = claimed;
    const { limits } = await this.directory.profileOf(claimed.session.agent);
    // Usage is recorded first, so that the budget counts it when the next step is offered.
    if (usage) await this.record(caller, claimed, usage);
    const unwatched =
      proposals.length === 0 && (await this.watchers.wouldMiss(claimed.session, claimed.run));
    await this.claims.conclude(caller, claimed, (run, { session }) => {
      const events = recordStep(session, run, { text, proposals, messageId, unwatched }, limits);
      return endingOf(events.at(-1)) ? events : [...events, ...giveUpClaim(run, claim)];
    });
    return { runId: claim.runId };
  }

  private async record(
    { credential }: Caller,
    claimed: OutsideClaim,
    { model, cost, cachedInputTokens = 0, ...counts }: ReportedUsage,
  ): Promise<void> {
    const tokens = { ...counts, cachedInputTokens, cacheWriteTokens: 0, estimated: false };
    const price = this.settings.models.priceOf(model ?? '');
    const isUnpriced = cost === undefined && !price;
    if (isUnpriced && (await this.meter.limitsOf(claimed.session.principalId)).dailyCost !== null)
      throw new Invalid(`The step needs usage.cost. ${missingPriceMessage(model ?? 'its model')}`);
    const costMicros = cost === undefined ? costMicrosOf(tokens, price) : Math.round(cost * MICROS);
    const use = useOf(claimed, { ...tokens, model: model ?? null, costMicros });
    return this.meter.record({ ...use, stepId: claimed.messageId }, originOf(credential));
  }
}

/** With a `detail`, the run fails. Without one, the step is left to another worker. */
export class AbandonStep extends Command<RunAccepted> {
  constructor(
    readonly caller: Caller,
    readonly claimId: string,
    readonly detail?: string,
  ) {
    super();
  }
}

@CommandHandler(AbandonStep)
export class AbandonStepHandler implements ICommandHandler<AbandonStep> {
  constructor(private readonly claims: OutsideClaims) {}

  async execute({ caller, claimId, detail }: AbandonStep): Promise<RunAccepted> {
    const claimed = await this.claims.heldBy(caller, claimId);
    const failure = detail === undefined ? undefined : { code: 'agent.failed', detail };
    await this.claims.conclude(caller, claimed, (run) => giveUpClaim(run, claimed.claim, failure));
    return { runId: claimed.claim.runId };
  }
}
