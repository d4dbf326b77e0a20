import { InvalidArgumentError } from 'commander';
import type { Client, Schemas } from '#libs/client';
import { USAGE_DIMENSIONS, type UsageDimension } from '#libs/contracts/vocabulary';
import { lines, listing, type Columns, type Output } from '../output';
import type { Command } from './command';
import { listOf } from './options';

interface UsageOptions {
  readonly by: UsageDimension[];
  readonly from?: string;
  readonly to?: string;
  readonly principal?: string;
}

interface BudgetOptions {
  readonly tokens?: number;
  readonly cost?: number;
  readonly reset?: boolean;
  readonly principal?: string;
}

const DIMENSION_COLUMNS = {
  day: 'day',
  principal: 'principalId',
  agent: 'agent',
  device: ({ deviceId }) => deviceId ?? '(a key)',
  model: 'model',
} satisfies Columns<Schemas['Usage']>;

export function addUsage(program: Command): void {
  program
    .subcommand('usage', 'sum tokens and cost')
    .option(
      '--by <dimensions>',
      `group by these, comma-separated, from ${USAGE_DIMENSIONS.join(', ')}`,
      listOf(USAGE_DIMENSIONS),
      ['day', 'agent'],
    )
    .option('--from <day>', 'the first day in UTC, such as 2026-01-31')
    .option('--to <day>', 'the last day')
    .option(
      '--principal <id>',
      "sum only this principal's use; admins and auditors get everybody's by default",
    )
    .requests(async (client, { by, from, to, principal }: UsageOptions) => {
      const items = await client.listUsage({ by: by.join(','), from, to, principalId: principal });
      return listing(items, 'No model has been used.', {
        ...Object.fromEntries(by.map((it) => [it.toUpperCase(), DIMENSION_COLUMNS[it]])),
        REQUESTS: 'requests',
        INPUT: 'inputTokens',
        CACHED: 'cachedInputTokens',
        OUTPUT: 'outputTokens',
        COST: ({ cost }) => cost.toFixed(4),
      });
    });

  program
    .subcommand('budget', 'print or set a daily budget')
    .option('--tokens <n>', 'the tokens per day, or none', limit)
    .option('--cost <amount>', 'the cost per day, in the currency of the prices, or none', limit)
    .option('--reset', "go back to the deployment's budget")
    .conflictsWith('tokens', 'cost')
    .option('--principal <id>', "use this principal's budget instead of your own")
    .requests(changeBudget);
}

async function changeBudget(client: Client, options: BudgetOptions): Promise<Output> {
  const id = options.principal ?? (await client.me()).principalId;
  let budget = await (options.reset ? client.setBudget(id, {}) : client.getBudget(id));
  if (options.tokens !== undefined || options.cost !== undefined) {
    const { tokens = budget.dailyTokens, cost = budget.dailyCost } = options;
    const finite = (most: number | null): number | null => (most === Infinity ? null : most);
    budget = await client.setBudget(id, { dailyTokens: finite(tokens), dailyCost: finite(cost) });
  }
  const of = (most: number | null): string => (most === null ? ', with no limit' : ` of ${most}`);
  const text = lines(
    `Today (${budget.day}, UTC)`,
    `  tokens  ${budget.spentTokens}${of(budget.dailyTokens)}`,
    `  cost    ${budget.spentCost}${of(budget.dailyCost)}`,
  );
  return { json: budget, text };
}

function limit(text: string): number {
  if (text === 'none') return Infinity;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a number, or none.');
}
