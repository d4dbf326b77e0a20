import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Streams } from '#libs/eventing';
import {
  authorOf,
  checkedId,
  existingPrincipal,
  principals,
  setBudget,
  type Caller,
} from '#libs/identity';
import type { BudgetView } from '#libs/protocol';
import type { Budget } from '#libs/settings';
import { Meter } from '../meter';

/** What it leaves out is the deployment's. */
export class SetBudget extends Command<BudgetView> {
  constructor(
    readonly caller: Caller,
    readonly principalId: string,
    readonly budget: Budget,
  ) {
    super();
  }
}

@CommandHandler(SetBudget)
export class SetBudgetHandler implements ICommandHandler<SetBudget> {
  constructor(
    private readonly streams: Streams,
    private readonly meter: Meter,
  ) {}

  async execute({ caller, principalId, budget }: SetBudget): Promise<BudgetView> {
    const id = checkedId(principalId, 'principal');
    await this.streams.decide(principals, id, authorOf(caller), (principal) =>
      setBudget(existingPrincipal(principal), budget),
    );
    return this.meter.budgetOf(id);
  }
}
