import type { LanguageModelV3Message } from '@ai-sdk/provider';
import { LRUCache } from 'lru-cache';
import type { Tokens } from '#libs/contracts';
import { digestOf } from '#libs/platform/json';
import { fewestTokensIn, sum, tokensIn, tokensInMessages, tokensInState } from '../tokens';
import type { RequestContext } from '../turn';
import { SMALLEST_CONTEXT_TOKENS, isLocal } from './discovery';
import { ContextExceeded } from './failures';
import type { Reply } from './reply';
import { providerIdOf } from './sdk';

/** English has about this many characters per token. We use it for a provider that reports no usage. */
const CHARACTERS_PER_TOKEN = 4;

/** A server keeps our system message whatever else it drops, so a lower count cannot be real. */
const LEAST_CREDIBLE_TOKENS = 256;

/** A prompt that is cut within one message ends this close to the size of the context. */
const FULL_CONTEXT_MARGIN_TOKENS = 8;

/** This holds each session's last prompt that a local server read whole. */
const lastRead = new LRUCache<string, { length: number; digest: string; tokens: number }>({
  max: 10_000,
});

interface Sent {
  readonly prompt: readonly LanguageModelV3Message[];
  readonly tools?: readonly unknown[];
}

function estimatedInputOf({ prompt, tools = [] }: Sent): number {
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

function counted(tokens: number | undefined): number {
  return tokens !== undefined && Number.isSafeInteger(tokens) && tokens > 0 ? tokens : 0;
}

/** Local servers such as Ollama cut a long prompt silently. Only their count of tokens shows it. */
export function assertReadWhole(
  { model, turn }: RequestContext,
  sent: Sent,
  { usage }: Reply,
): void {
  const tokens = counted(usage?.inputTokens.total);
  if (tokens < LEAST_CREDIBLE_TOKENS) return;
  const text = sent.prompt.flatMap(textsOf).join('\n');
  const contextTokens = Math.max(SMALLEST_CONTEXT_TOKENS, 2 ** Math.ceil(Math.log2(tokens)));
  const digestUpTo = (length: number): string =>
    digestOf([providerIdOf(model), sent.tools?.length ?? 0, text.slice(0, length)]);

  // A prompt that goes on from the last one has at least that one's tokens, and its own new words.
  const last = lastRead.get(turn.sessionId);
  const fewest =
    last && last.digest === digestUpTo(last.length)
      ? last.tokens + fewestTokensIn(text.slice(last.length)) - droppableTokensIn(sent)
      : fewestTokensIn(text);
  // Some servers leave the tokens that they had cached out of the total.
  const isShort = tokens + counted(usage?.inputTokens.cacheRead) < fewest;
  const fillsContext =
    isLocal(model) &&
    contextTokens - tokens <= FULL_CONTEXT_MARGIN_TOKENS &&
    estimatedInputOf(sent) > contextTokens;
  if (isShort || fillsContext)
    throw new ContextExceeded(
      `The model's server has cut the prompt to ${tokens} tokens. Give the model a larger context, or state its contextTokens.`,
      contextTokens,
    );
  // A hosted service may pass each request to another server, which counts differently.
  if (isLocal(model))
    lastRead.set(turn.sessionId, { length: text.length, digest: digestUpTo(text.length), tokens });
}

/** Leaves out reasoning and calls, which a chat template may rightly drop or rewrite. */
function textsOf({ content }: LanguageModelV3Message): string[] {
  if (typeof content === 'string') return [content];
  return content.flatMap((part) => {
    if (part.type === 'tool-result' && part.output.type === 'text') return part.output.value;
    return part.type === 'text' ? part.text : [];
  });
}

/** A template keeps reasoning only until the next user message, so the last count may include that of one turn. */
function droppableTokensIn({ prompt }: Sent): number {
  const users = prompt.flatMap(({ role }, n) => (role === 'user' ? n : []));
  const lastExchange = prompt.slice(users.at(-2) ?? 0);
  const inLoop = lastExchange.filter((_, n) => lastExchange[n + 1]?.role === 'tool');
  return 2 * sum(inLoop.map(({ providerOptions }) => tokensInState(providerOptions)));
}
