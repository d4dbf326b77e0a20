import { Body, Controller, Get, Param, Put, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import {
  BudgetView,
  NotFound,
  USAGE_DIMENSIONS,
  UsageView,
  listOf,
  type UsageDimension,
} from '#libs/contracts';
import { checkedId, type Caller } from '#libs/identity';
import { GetBudget, SetBudget } from '#libs/sessions';
import { budgetFields } from '#libs/settings';
import { ListUsage } from '#projections';
import { BUDGET, USAGE, pageOf } from '../examples';
import { Authenticated, Needs } from '../http/access';
import { Conforms, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { PageQuery } from '../http/parameters';

const day = z.iso.date('must be a day, such as 2026-01-31');
const ONE = `(${USAGE_DIMENSIONS.join('|')})`;
const dimensions = {
  pattern: RegExp(`^(${ONE}(,${ONE})*)?$`),
  name: `a list of some of ${USAGE_DIMENSIONS.join(', ')}`,
};

class UsageQuery extends PageQuery {
  @Optional('Separate them by commas. The default is all, and none gives one total.')
  @Text({ format: dimensions })
  by?: string;

  @Optional('The sums begin on this day, in UTC.')
  @Conforms(day)
  from?: string;

  @Optional('The sums end with this day.')
  @Conforms(day)
  to?: string;

  @Optional('Only admins and auditors may name another principal. They get all by default.')
  @Text()
  principalId?: string;

  get dimensions(): UsageDimension[] {
    return USAGE_DIMENSIONS.filter((it) => this.by?.split(',').includes(it) ?? true);
  }
}

const MEANING = "Null means no limit. If the field is left out, the deployment's limit applies.";

class NewBudget {
  @Optional(MEANING)
  @Conforms(budgetFields.dailyTokens)
  dailyTokens?: number | null;

  @Optional(MEANING)
  @Conforms(budgetFields.dailyCost)
  dailyCost?: number | null;
}

@ApiTags('Usage')
@Controller('v1')
export class UsageController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Get('usage')
  @Needs('run.read', 'admin', 'auditor')
  @Responds(
    200,
    listOf(UsageView),
    'Sum tokens and cost by day, principal, agent, device and model',
    {
      description:
        'Each item sums the requests that share the dimensions in `by`, and has only those dimensions. A model without a configured price costs 0.',
      errors: ['not_found'],
      example: { query: { by: 'day,model' }, answer: pageOf(USAGE) },
    },
  )
  listUsage(@Authenticated() caller: Caller, @Query() query: UsageQuery) {
    const { from = null, to = null } = query;
    const wanted = query.principalId ?? (seesAll(caller) ? null : caller.credential.principalId);
    const principalId = wanted === null ? null : visibleTo(caller, wanted);
    return this.queries.execute(
      new ListUsage(query.dimensions, { principalId, from, to }, query.page),
    );
  }

  @Get('principals/:id/budget')
  @Needs('run.read', 'admin', 'auditor')
  @Responds(200, BudgetView, "Get a principal's daily budget, and what it has spent today", {
    description:
      'Days are in UTC, and null means no limit. Only an admin or an auditor may ask about another principal.',
    example: { answer: BUDGET },
  })
  getBudget(@Authenticated() caller: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetBudget(visibleTo(caller, id)));
  }

  @Put('principals/:id/budget')
  @Needs('admin')
  @Responds(200, BudgetView, "Set a principal's daily budget", {
    description:
      'The body replaces both limits. A run that would go beyond one fails with `run.budget_exceeded`.',
    example: { body: { dailyTokens: 1_000_000 }, answer: BUDGET },
  })
  setBudget(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() { dailyTokens, dailyCost }: NewBudget,
  ) {
    return this.commands.execute(new SetBudget(caller, id, { dailyTokens, dailyCost }));
  }
}

function seesAll({ roles }: Caller): boolean {
  return roles.includes('admin') || roles.includes('auditor');
}

function visibleTo(caller: Caller, principalId: string): string {
  if (principalId !== caller.credential.principalId && !seesAll(caller))
    throw new NotFound('principal');
  return checkedId(principalId, 'principal');
}
