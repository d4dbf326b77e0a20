import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { Tokens } from '#libs/contracts';
import { tokensIn, tokensInMessages } from '../tokens';
import type { Reply } from './reply';

/** English has about this many characters per token. We use it for a provider that reports no usage. */
const CHARACTERS_PER_TOKEN = 4;

export interface Sent {
  readonly prompt: readonly LanguageModelV3Message[];
  readonly tools?: readonly unknown[];
}

export function estimatedInputOf({ prompt, tools = [] }: Sent): number {
  return tokensInMessages(prompt) + tokensIn(tools);
}

export function tokensOf(sent: Sent, { usage, written }: Reply): Tokens {
  const { inputTokens: input, outputTokens: output } = usage ?? {};
  const inputTokens = counted(input?.total);
  return {
    inputTokens: inputTokens || estimatedInputOf(sent),
    cachedInputTokens: counted(input?.cacheRead),
    cacheWriteTokens: counted(input?.cacheWrite),
    outputTokens: inputTokens ? counted(output?.total) : Math.ceil(written / CHARACTERS_PER_TOKEN),
    estimated: !inputTokens,
  };
}

export function counted(tokens: number | undefined): number {
  return tokens !== undefined && Number.isSafeInteger(tokens) && tokens > 0 ? tokens : 0;
}
