import { Injectable } from '@nestjs/common';
import { Streams } from '#libs/eventing';
import type { Actor } from '#libs/event-store';
import { existingPrincipal, principals } from '#libs/identity';
import type { BudgetView } from '#libs/protocol';
import { Settings } from '#libs/settings';
import { MICROS, NOTHING_SPENT, ledgers, type UsageEvent, type Use } from './ledger';

/** Writes the ledger, and reads budgets against it. Both go to the streams, so all nodes agree. */
@Injectable()
export class Meter {
  constructor(
    private readonly streams: Streams,
    private readonly settings: Settings,
  ) {}

  async record(use: Use, actor: Actor): Promise<void> {
    const { principalId, runId } = use;
    const day = today();
    const author = { actor, principalId, correlationId: runId, causationId: null };
    await this.streams.decide(ledgers, `${principalId}-${day}`, author, (spent): UsageEvent[] =>
      spent?.lastStepIds.includes(use.stepId ?? '')
        ? []
        : [{ type: 'usage.recorded', data: { ...use, day } }],
    );
  }

  async budgetOf(principalId: string): Promise<BudgetView> {
    const day = today();
    const [principal, { state: spent = NOTHING_SPENT }] = await Promise.all([
      this.streams.load(principals, principalId),
      this.streams.load(ledgers, `${principalId}-${day}`),
    ]);
    const usual = this.settings.budget;
    const { dailyTokens = usual.dailyTokens ?? null, dailyCost = usual.dailyCost ?? null } =
      existingPrincipal(principal.state).budget;
    return {
      principalId,
      day,
      dailyTokens,
      dailyCost,
      spentTokens: spent.tokens,
      spentCost: spent.costMicros / MICROS,
    };
  }

  /** Says why the principal may make no further request today, if that is so. */
  async objection(principalId: string): Promise<string | undefined> {
    const { dailyTokens, dailyCost, spentTokens, spentCost } = await this.budgetOf(principalId);
    const remedy = 'It begins anew at midnight UTC, and an admin can raise it.';
    if (spentTokens >= (dailyTokens ?? Infinity))
      return `Today's budget is used up: ${spentTokens} of ${dailyTokens ?? ''} tokens. ${remedy}`;
    if (spentCost >= (dailyCost ?? Infinity))
      return `Today's budget is used up: a cost of ${spentCost} of ${dailyCost ?? ''}. ${remedy}`;
    return undefined;
  }
}

function today(): string {
  return new Date().toISOString().slice(0, 10);
}
