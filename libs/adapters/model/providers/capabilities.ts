import { LRUCache } from 'lru-cache';
import type { Api, Model } from '#libs/settings';
import type { StepContext } from '../turn';
import { discover, isLocal, type ModelFacts } from './discovery';
import { providerIdOf } from './sdk';

export interface Capabilities {
  readonly contextTokens: number;
  readonly tools: boolean;
  /** This is false if the model refuses the schema of a device's or an MCP server's tool. */
  readonly foreignSchemas: boolean;
  /** The most images in one request. It is 0 for a model that cannot see. */
  readonly maxImages: number;
  readonly encryptedReasoning: boolean;
}

const USUAL_CONTEXT_TOKENS: Record<Api, number> = {
  openai: 128_000,
  anthropic: 200_000,
  google: 200_000,
  compatible: 32_768,
};

/** Longer prompts cost more by the token, so a larger context is used only if it is configured. */
const LARGEST_DISCOVERED_TOKENS = 200_000;

/** Facts about a local server expire soon, because it may be restarted with other settings. */
const LOCAL_FACTS_MS = 60_000;
const HOSTED_FACTS_MS = 60 * 60_000;
const CORRECTION_MS = 10 * 60_000;

const discovered = new LRUCache<string, { facts: ModelFacts; until: number }>({ max: 1000 });
const corrections = new LRUCache<string, Partial<Capabilities>>({
  max: 10_000,
  ttl: CORRECTION_MS,
});

/** Combines the configuration, what the server reports, and what the server has recently refused. */
export async function capabilitiesOf(context: StepContext): Promise<Capabilities> {
  const { model, turn } = context;
  const facts = model.api === 'compatible' ? await factsOf(context) : {};
  const corrected = {
    ...corrections.get(keyOf(model)),
    ...corrections.get(keyOf(model, turn.sessionId)),
  };
  const wanted =
    model.contextTokens ??
    (facts.contextTokens ? LARGEST_DISCOVERED_TOKENS : USUAL_CONTEXT_TOKENS[model.api]);
  const sizes = [wanted, facts.contextTokens, corrected.contextTokens];
  return {
    tools: model.tools ?? facts.tools ?? true,
    foreignSchemas: true,
    maxImages: (model.images ?? facts.images ?? true) ? Infinity : 0,
    encryptedReasoning: true,
    ...corrected,
    contextTokens: Math.min(...sizes.filter((size) => size !== undefined)),
  };
}

/** Saves later steps from the same refusal. With a `sessionId`, the correction applies only to that session. */
export function remember(
  model: Model,
  correction: Partial<Capabilities>,
  sessionId?: string,
): void {
  const key = keyOf(model, sessionId);
  corrections.set(key, { ...corrections.get(key), ...correction });
}

async function factsOf(context: StepContext): Promise<ModelFacts> {
  const { model } = context;
  const known = discovered.get(keyOf(model));
  if (known && Date.now() < known.until) return known.facts;
  const facts = await discover(context);
  // A compaction cannot be undone, so without an answer we assume a large context until a request overflows.
  if (!facts) return known?.facts ?? { contextTokens: LARGEST_DISCOVERED_TOKENS };
  const until = Date.now() + (isLocal(model) ? LOCAL_FACTS_MS : HOSTED_FACTS_MS);
  discovered.set(keyOf(model), { facts, until });
  return facts;
}

function keyOf(model: Model, sessionId = ''): string {
  return `${providerIdOf(model)} ${sessionId}`;
}
