import { z } from 'zod';
import { id, view } from './view';

const day = z.string().describe('The day is in UTC, and is written like 2026-01-31.');

export const Tokens = z.object({
  inputTokens: z.int(),
  cachedInputTokens: z.int().describe('These are a part of `inputTokens`.'),
  cacheWriteTokens: z.int().describe('These are a part of `inputTokens`.'),
  outputTokens: z.int(),
  estimated: z.boolean().describe('If true, the provider gave no counts, so they are estimates.'),
});
export type Tokens = z.infer<typeof Tokens>;

export const UsageView = view('Usage', {
  day: day.optional(),
  principalId: id.optional(),
  agent: z.string().optional(),
  deviceId: id
    .nullable()
    .optional()
    .describe('This device submitted the run. It is null if a key did.'),
  model: z.string().nullable().optional(),
  requests: z.int(),
  ...Tokens.omit({ cacheWriteTokens: true, estimated: true }).shape,
  cost: z.number().describe('The cost is in the currency of the configured prices.'),
});
export type UsageView = z.infer<typeof UsageView>;

export const BudgetView = view('Budget', {
  principalId: id,
  day,
  dailyTokens: z.int().nullable().describe('Null means no limit.'),
  dailyCost: z.number().nullable().describe('Null means no limit.'),
  spentTokens: z.int(),
  spentCost: z.number(),
});
export type BudgetView = z.infer<typeof BudgetView>;
