import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { AgentFailure } from '#libs/adapters/model';
import { taints, type ClaimView, type HistoryEntry } from '#libs/contracts';
import { History, claimOffer, failRun } from '#libs/engine';
import { Leases, LiveFeed } from '#libs/eventing';
import { CredentialRevoked, Grants, type Caller } from '#libs/identity';
import { Wakeup } from '#libs/platform/concurrency';
import { addressOf } from '../../addresses';
import { OfferedRuns } from '../../ports';
import type { RunDecision } from '../../run-decision';
import { Runs } from '../../runs';
import { sessionEvents } from '../../session';
import { ToolSets } from '../../tools/tool-sets';
import { Transcripts } from '../../transcripts';
import { BudgetGuard } from '../../usage/budget-guard';
import { agentViewOf } from '../agent';
import { AgentDirectory } from '../directory';
import { agentServedBy, claimIdOf, workerAuthor } from './claims';

/** Several workers see the same runs, so each must be able to try more than the oldest. */
const CANDIDATES = 16;

/** A worker waits this long to retry a run whose budget other requests have reserved. */
const RETRY_MS = 500;

/** Waits for a run of the caller's agent that needs a step, and claims it. */
export class ClaimStep extends Command<ClaimView | null> {
  constructor(
    readonly caller: Caller,
    readonly terms: { readonly waitSeconds: number; readonly leaseSeconds: number },
    /** The signal aborts when the caller has disconnected. */
    readonly signal: AbortSignal,
  ) {
    super();
  }
}

@CommandHandler(ClaimStep)
export class ClaimStepHandler implements ICommandHandler<ClaimStep> {
  constructor(
    private readonly offered: OfferedRuns,
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly tools: ToolSets,
    private readonly directory: AgentDirectory,
    private readonly grants: Grants,
    private readonly leases: Leases,
    private readonly feed: LiveFeed,
    private readonly budget: BudgetGuard,
  ) {}

  async execute(command: ClaimStep): Promise<ClaimView | null> {
    const { caller, terms, signal } = command;
    const agent = agentServedBy(caller);
    const giveUpAt = Date.now() + terms.waitSeconds * 1000;
    const offers = new Wakeup();
    const subscription = this.feed.ofKind(sessionEvents).subscribe(({ type, data }) => {
      if (type === 'run.offered' && data.agent === agent) offers.notify();
    });
    try {
      do {
        const seen = offers.count;
        const runIds = await this.offered.to(agent, CANDIDATES);
        if ((await this.grants.of(caller.credential)).revoked)
          throw new CredentialRevoked(caller.credential);
        let isDeferred = false;
        for (const runId of runIds) {
          const claim = signal.aborted ? undefined : await this.claim(command, agent, runId);
          if (claim === 'deferred') isDeferred = true;
          else if (claim) return claim;
        }
        const waitMs = Math.min(giveUpAt - Date.now(), isDeferred ? RETRY_MS : Infinity);
        if (isDeferred || runIds.length < CANDIDATES)
          await offers.wait(seen, Math.max(0, waitMs), signal);
      } while (Date.now() < giveUpAt && !signal.aborted);
      return null;
    } finally {
      subscription.unsubscribe();
    }
  }

  private async claim(
    { caller, terms: { leaseSeconds } }: ClaimStep,
    agent: string,
    runId: string,
  ): Promise<ClaimView | 'deferred' | undefined> {
    const address = addressOf('run', runId);
    const offered = await this.runs.active(address);
    if (!offered?.run.offer) return undefined;
    // The lease is taken first, or the claim would count as expired from the start.
    const nodeId = Leases.guestId(caller.credential.id);
    await this.leases.extendGuest(nodeId, leaseSeconds);
    const decision = await this.withinBudget(offered.session.principalId, agent, nodeId);
    if (!decision) {
      await this.leases.dismissGuest(nodeId);
      return 'deferred';
    }
    const author = workerAuthor(caller, address);
    const { state: session, events } = await this.runs.decideIfActive(address, decision, author);
    const epoch = session?.run?.claim?.epoch;
    if (events.length === 0 || !session || epoch === undefined) {
      await this.leases.dismissGuest(nodeId);
      return undefined;
    }

    const { entries, calls } = History.of(await this.transcripts.eventsOfRun(runId));
    return {
      id: claimIdOf({ ...address, epoch }, leaseSeconds),
      runId,
      sessionId: session.id,
      principalId: session.principalId,
      leaseSeconds,
      agent: agentViewOf(session.agent, await this.directory.versionOf(session.agent)),
      tools: await this.tools.describe(session),
      message: joined(entries.filter(({ role }) => role === 'user')),
      calls,
    };
  }

  /**
   * Returns a decision that claims the run, or that fails it if its budget is spent. Returns
   * undefined while other requests have reserved the rest of the budget.
   */
  private async withinBudget(
    principalId: string,
    agent: string,
    nodeId: string,
  ): Promise<RunDecision | undefined> {
    try {
      const isReserved = await this.budget.tryReserve(principalId, nodeId);
      return isReserved ? (run) => claimOffer(run, { agent, nodeId }) : undefined;
    } catch (error) {
      if (!(error instanceof AgentFailure)) throw error;
      return (run) => (run.offer ? failRun(run, { code: error.code, detail: error.message }) : []);
    }
  }
}

function joined(messages: readonly HistoryEntry[]): ClaimView['message'] {
  const trusts = messages.flatMap(({ trust }) => trust ?? []);
  const attachments = messages.flatMap((message) => message.attachments ?? []);
  return {
    content: messages.map(({ content }) => content).join('\n\n'),
    trust: trusts.find(taints) ?? trusts[0] ?? 'EXTERNAL_UNTRUSTED',
    attachments: attachments.length > 0 ? attachments : undefined,
  };
}
