import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { AgentFailure } from '#libs/adapters/model';
import type { BudgetView } from '#libs/contracts';
import { Leases } from '#libs/eventing';
import { SharedChecks } from '#libs/platform/concurrency';
import type { Model } from '#libs/settings';
import { MICROS, type Use } from './ledger';
import { Meter, type BudgetStatus, type DailyLimits } from './meter';
import { Reservations, type Amount, type Reservation } from './reservations';

/** This many tokens are reserved for a reply whose length is not limited by a setting. */
const LONG_REPLY_TOKENS = 32_768;

/** An outside agent's model is unknown, so its step reserves this share of a cost budget. */
const OUTSIDE_COST_SHARE = 0.1;

/** Waiting requests also poll, since nothing announces a lapsed lease or a raised budget. */
const POLL_MS = 1000;

/** Call this once the actual usage has been recorded. */
type Release = () => Promise<void>;

/** Lets requests run concurrently only if the budget would allow them one after another. */
@Injectable()
export class BudgetGuard {
  private readonly checks = new SharedChecks<{ queue: Map<string, Amount> } & BudgetStatus>();

  constructor(
    private readonly meter: Meter,
    private readonly reservations: Reservations,
    private readonly leases: Leases,
  ) {}

  async assertNotUsedUp(principalId: string): Promise<void> {
    if (isLimited(await this.meter.limitsOf(principalId)))
      assertLeft(await this.meter.budgetOf(principalId));
  }

  /** Waits while others have reserved the rest of the budget, and throws only once it is spent. */
  async reserve(
    id: string,
    { principalId, inputTokens }: Use,
    model: Model,
    signal: AbortSignal,
  ): Promise<Release> {
    const limits = await this.meter.limitsOf(principalId);
    if (!isLimited(limits)) return () => Promise.resolve();
    if (limits.dailyCost !== null && !model.price)
      throw new AgentFailure('model.no_price', missingPriceMessage(model.name));

    const holder = this.leases.nodeId;
    const reservation = { id, principalId, holder, ...worstCaseOf(model, inputTokens) };
    const { released } = this.reservations;
    try {
      await this.reservations.add(reservation);
      for (let seen = released.count; !(await this.admits(reservation));) {
        await released.wait(seen, POLL_MS, signal);
        signal.throwIfAborted();
        seen = released.count;
      }
      return () => this.reservations.release(id);
    } catch (error) {
      await this.reservations.release(id);
      throw error;
    }
  }

  /** Reserves for an outside agent's step until the holder's lease ends, and never waits. */
  async tryReserve(principalId: string, holder: string): Promise<boolean> {
    const limits = await this.meter.limitsOf(principalId);
    if (!isLimited(limits)) return true;
    const costMicros = Math.ceil((limits.dailyCost ?? 0) * MICROS * OUTSIDE_COST_SHARE);
    const id = randomUUID();
    const reservation = { id, principalId, holder, tokens: LONG_REPLY_TOKENS, costMicros };
    let isAdmitted = false;
    try {
      await this.reservations.add(reservation);
      isAdmitted = await this.admits(reservation);
      return isAdmitted;
    } finally {
      if (!isAdmitted) await this.reservations.release(id);
    }
  }

  private async admits(reservation: Reservation): Promise<boolean> {
    const { id, principalId } = reservation;
    // Usage is recorded before its reservation is released. We read the reservations first, so that
    // one of the two reads counts it.
    const { queue, budget, open } = await this.checks.run(principalId, async () => ({
      queue: await this.reservations.amountsAhead(principalId),
      ...(await this.meter.statusOf(principalId)),
    }));
    assertLeft(budget);
    const ahead = queue.get(id);
    // The request of a node that was lost has no reservation, and is about to be counted.
    const lost = Object.entries(open).flatMap(([it, estimate]) => (queue.has(it) ? [] : estimate));
    if (ahead) return hasRoomBehind(lost.reduce(plus, ahead), budget);
    // The reservation is missing, because a crash of the database empties the table.
    await this.reservations.add(reservation);
    return false;
  }
}

function isLimited({ dailyTokens, dailyCost }: DailyLimits): boolean {
  return dailyTokens !== null || dailyCost !== null;
}

function assertLeft(budget: BudgetView): void {
  const reason = whyUsedUp(budget);
  if (reason) throw new AgentFailure('run.budget_exceeded', reason);
}

function plus({ tokens, costMicros }: Amount, use: Use): Amount {
  return { tokens: tokens + use.inputTokens, costMicros: costMicros + use.costMicros };
}

function worstCaseOf(
  { outputTokens = LONG_REPLY_TOKENS, price }: Model,
  inputTokens: number,
): Amount {
  const { input = 0, cacheWrite = 0, output = 0 } = price ?? {};
  return {
    tokens: inputTokens + outputTokens,
    costMicros: Math.ceil(inputTokens * Math.max(input, cacheWrite) + outputTokens * output),
  };
}

function whyUsedUp(budget: BudgetView): string | undefined {
  const { dailyTokens, dailyCost, spentTokens, spentCost } = budget;
  const remedy = 'It is reset at midnight UTC, and an admin can raise it.';
  if (dailyTokens !== null && spentTokens >= dailyTokens)
    return `Today's budget is used up: ${spentTokens} of ${dailyTokens} tokens. ${remedy}`;
  if (dailyCost !== null && spentCost >= dailyCost)
    return `Today's budget is used up: a cost of ${spentCost} of ${dailyCost}. ${remedy}`;
  return undefined;
}

/** Tells whether any budget is left even if the requests ahead use all that they have reserved. */
function hasRoomBehind(ahead: Amount, budget: BudgetView): boolean {
  const spentTokens = budget.spentTokens + ahead.tokens;
  const spentCost = budget.spentCost + ahead.costMicros / MICROS;
  return !whyUsedUp({ ...budget, spentTokens, spentCost });
}

export function missingPriceMessage(model: string): string {
  return `A cost budget cannot count ${model}, which has no price. Give it one under "models" in the configuration (0 if it is free), or budget tokens instead.`;
}
