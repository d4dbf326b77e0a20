import { Injectable } from '@nestjs/common';
import type { BudgetView } from '#libs/contracts';
import { Leases, Streams, type Actor, type Decision } from '#libs/eventing';
import { existingPrincipal, principals } from '#libs/identity';
import { Log } from '#libs/platform/logging';
import { Settings } from '#libs/settings';
import {
  MICROS,
  NOTHING_SPENT,
  endRequest,
  ledgerIdOf,
  ledgers,
  type RequestRef,
  type Spent,
  type UsageEvent,
  type Use,
} from './ledger';

const RETRY_MS = 1000;

export type DailyLimits = Pick<BudgetView, 'dailyTokens' | 'dailyCost'>;

export interface BudgetStatus {
  readonly budget: BudgetView;
  readonly open: Spent['open'];
}

/** Writes the ledger, and reads budgets against it. Both go to the streams, so all nodes agree. */
@Injectable()
export class Meter {
  constructor(
    private readonly streams: Streams,
    private readonly settings: Settings,
    private readonly leases: Leases,
    private readonly log: Log,
  ) {}

  /** Records the step of an outside agent, whose usage the core learns only afterwards. */
  async record(use: Use, actor: Actor): Promise<void> {
    const data = { ...use, day: today() };
    const recordOnce: Decision<Spent, UsageEvent> = (spent) =>
      spent?.lastStepIds.includes(use.stepId ?? '') ? [] : [{ type: 'usage.recorded', data }];
    await this.decide(data, use.runId, recordOnce, actor);
  }

  /** Stores the estimate before the request is sent, so that no crash can leave it uncounted. */
  async begin(requestId: string, estimate: Use): Promise<RequestRef> {
    const { principalId, runId } = estimate;
    const request = { requestId, principalId, day: today() };
    const data = { ...request, nodeId: this.leases.nodeId, estimate };
    try {
      await this.decide(request, runId, () => [{ type: 'usage.begun', data }]);
      return request;
    } catch (error) {
      // The append may have been stored despite the error.
      void this.end(request, runId, undefined);
      throw error;
    }
  }

  /** Retries in the background instead of throwing, since no other node would end the request. */
  async end(request: RequestRef, runId: string, used: Use | undefined): Promise<void> {
    try {
      await this.decide(request, runId, (spent) => endRequest(spent, request, used));
    } catch (error) {
      this.log.error('could not record a request in the ledger', error, { runId });
      setTimeout(() => void this.end(request, runId, used), RETRY_MS).unref();
    }
  }

  async estimate(ledgerId: string, requestId: string): Promise<void> {
    const estimate = (await this.streams.load(ledgers, ledgerId)).state?.open[requestId];
    if (!estimate) return;
    const request = { requestId, principalId: estimate.principalId, day: estimate.day };
    await this.decide(request, estimate.runId, (spent) => endRequest(spent, request, estimate));
  }

  async limitsOf(principalId: string): Promise<DailyLimits> {
    const { state } = await this.streams.load(principals, principalId);
    const usual = this.settings.budget;
    const { dailyTokens = usual.dailyTokens ?? null, dailyCost = usual.dailyCost ?? null } =
      existingPrincipal(state).budget;
    return { dailyTokens, dailyCost };
  }

  async budgetOf(principalId: string): Promise<BudgetView> {
    return (await this.statusOf(principalId)).budget;
  }

  async statusOf(principalId: string): Promise<BudgetStatus> {
    const day = today();
    const [limits, { state: spent = NOTHING_SPENT }] = await Promise.all([
      this.limitsOf(principalId),
      this.streams.load(ledgers, ledgerIdOf({ principalId, day })),
    ]);
    const { tokens: spentTokens, costMicros, open } = spent;
    const budget = { principalId, day, ...limits, spentTokens, spentCost: costMicros / MICROS };
    return { budget, open };
  }

  private async decide(
    { principalId, day }: Omit<RequestRef, 'requestId'>,
    runId: string,
    decision: Decision<Spent, UsageEvent>,
    actor = this.leases.actor,
  ): Promise<void> {
    const author = { actor, principalId, correlationId: runId, causationId: null };
    await this.streams.decide(ledgers, ledgerIdOf({ principalId, day }), author, decision);
  }
}

function today(): string {
  return new Date().toISOString().slice(0, 10);
}
