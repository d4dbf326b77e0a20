import type {
  LanguageModelV3CallOptions,
  LanguageModelV3StreamResult,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { digestOf } from '#libs/platform/json';
import type { Model } from '#libs/settings';

export const EPHEMERAL = { type: 'ephemeral' };

/** Marks the end of a prefix for Anthropic to cache. The other SDKs ignore it. */
export const CACHED: SharedV3ProviderOptions = { anthropic: { cacheControl: EPHEMERAL } };

/** Signatures and encrypted items are valid only for the provider and model that made them. */
export function providerIdOf({ api, baseUrl, id }: Model): string {
  return digestOf([api, baseUrl, id]).slice(0, 16);
}

interface Connection {
  readonly settings: { baseURL: string; apiKey: string; fetch: typeof fetch };
  readonly sessionId: string;
  readonly encryptedReasoning: boolean;
}

/** An SDK only speaks the wire format: it retries and runs nothing. */
export type StreamFrom = (
  model: Model,
  options: LanguageModelV3CallOptions,
  connection: Connection,
) => PromiseLike<LanguageModelV3StreamResult>;
