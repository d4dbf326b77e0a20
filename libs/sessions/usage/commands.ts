import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import { Invalid, type BudgetView } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { authorOf, checkedId, decideOnPrincipal, setBudget, type Caller } from '#libs/identity';
import { Settings, type Budget } from '#libs/settings';
import { missingPriceMessage } from './budget-guard';
import { Meter } from './meter';

/** A limit that the budget leaves out falls back to the deployment's. */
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
    private readonly settings: Settings,
  ) {}

  async execute({ caller, principalId, budget }: SetBudget): Promise<BudgetView> {
    const id = checkedId(principalId, 'principal');
    const { models } = this.settings;
    const model = models.configured;
    if (typeof budget.dailyCost === 'number' && model && !models.priceOf(model))
      throw new Invalid(missingPriceMessage(model));
    await decideOnPrincipal(this.streams, id, authorOf(caller), (it) => setBudget(it, budget));
    return this.meter.budgetOf(id);
  }
}

export class GetBudget extends Query<BudgetView> {
  constructor(readonly principalId: string) {
    super();
  }
}

@QueryHandler(GetBudget)
export class GetBudgetHandler implements IQueryHandler<GetBudget> {
  constructor(private readonly meter: Meter) {}

  execute({ principalId }: GetBudget): Promise<BudgetView> {
    return this.meter.budgetOf(checkedId(principalId, 'principal'));
  }
}

/** Records the estimate of a model request whose node was lost before it reported the usage. */
export class EstimateRequest extends Command<void> {
  constructor(
    readonly requestId: string,
    readonly ledgerId: string,
  ) {
    super();
  }
}

@CommandHandler(EstimateRequest)
export class EstimateRequestHandler implements ICommandHandler<EstimateRequest> {
  constructor(private readonly meter: Meter) {}

  execute({ requestId, ledgerId }: EstimateRequest): Promise<void> {
    return this.meter.estimate(ledgerId, requestId);
  }
}
