import { z } from 'zod';
import {
  AgentRef,
  Origin,
  Tokens,
  declareStream,
  event,
  id,
  type EventOf,
  type Infer,
} from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';
import type { Price } from '#libs/settings';

/** Costs are whole millionths of the currency, so that their sums are exact. */
export const MICROS = 1_000_000;

const Use = z.object({
  principalId: id,
  sessionId: id,
  runId: id,
  agent: AgentRef,
  submitter: Origin,
  stepId: id
    .optional()
    .describe('An outside agent names its step, which it may send more than once.'),
  model: z.string().nullable(),
  ...Tokens.shape,
  costMicros: z.int().describe('The cost is in millionths of the currency.'),
});
export type Use = Infer<typeof Use>;

/** Names a request, and the stream in which it began. */
const RequestRef = z.object({ requestId: id, principalId: id, day: z.string() });
export type RequestRef = Infer<typeof RequestRef>;

const USAGE_STREAM = declareStream(
  'usage-<principal>-<day>',
  "It counts one principal's requests to models on one day, and holds no content.",
  {
    'usage.begun': event('A node is about to send a request to a model.', {
      ...RequestRef.shape,
      nodeId: id,
      estimate: Use.describe('This is recorded if the node is lost.'),
    }),
    'usage.waived': event('The provider did not take the request.', RequestRef),
    'usage.recorded': event("A request, or an outside agent's step, used these tokens.", {
      ...Use.shape,
      day: z.string(),
      requestId: id.optional(),
    }),
  },
);
export type UsageEvent = EventOf<typeof USAGE_STREAM>;

export function ledgerIdOf({ principalId, day }: Omit<RequestRef, 'requestId'>): string {
  return `${principalId}-${day}`;
}

export interface Spent {
  readonly tokens: number;
  readonly costMicros: number;
  readonly lastStepIds: readonly string[];
  /** This maps each open request to the estimate that is recorded if its node is lost. */
  readonly open: Readonly<Record<string, Use & { readonly day: string }>>;
}

export const NOTHING_SPENT: Spent = { tokens: 0, costMicros: 0, lastStepIds: [], open: {} };

const REMEMBERED_STEPS = 64;

/**
 * Each principal has a stream for each day. It is separate from the sessions, because tokens are
 * spent whether or not a step is stored, and a budget must hold across all sessions.
 */
export const ledgers: Aggregate<Spent, UsageEvent> = {
  category: 'usage',
  foldVersion: 3,
  events: new Catalogue(USAGE_STREAM),
  evolve,
};

function evolve(spent: Spent = NOTHING_SPENT, { type, data }: UsageEvent): Spent {
  if (type === 'usage.begun') {
    const estimate = { ...data.estimate, day: data.day };
    return { ...spent, open: { ...spent.open, [data.requestId]: estimate } };
  }
  const { [data.requestId ?? '']: _, ...open } = spent.open;
  if (type === 'usage.waived') return { ...spent, open };
  const { tokens, costMicros, lastStepIds } = spent;
  return {
    tokens: tokens + data.inputTokens + data.outputTokens,
    costMicros: costMicros + data.costMicros,
    lastStepIds: data.stepId ? [...lastStepIds, data.stepId].slice(-REMEMBERED_STEPS) : lastStepIds,
    open,
  };
}

/** Only the first ending counts. A request that the provider did not take has used nothing. */
export function endRequest(
  spent: Spent | undefined,
  request: RequestRef,
  used: Use | undefined,
): UsageEvent[] {
  const { requestId, day } = request;
  if (!spent?.open[requestId]) return [];
  if (!used) return [{ type: 'usage.waived', data: request }];
  return [{ type: 'usage.recorded', data: { ...used, day, requestId } }];
}

/** A model without a price is free. */
export function costMicrosOf(tokens: Tokens, price: Price | undefined): number {
  if (!price) return 0;
  const { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens } = tokens;
  return Math.round(
    Math.max(0, inputTokens - cachedInputTokens - cacheWriteTokens) * price.input +
      cachedInputTokens * (price.cachedInput ?? price.input) +
      cacheWriteTokens * (price.cacheWrite ?? price.input) +
      outputTokens * price.output,
  );
}
