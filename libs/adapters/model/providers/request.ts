import type {
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3StreamPart,
} from '@ai-sdk/provider';
import { abortScope, backoff, pause } from '#libs/platform/concurrency';
import { AgentFailure, type RequestContext } from '../turn';
import { RetryableFailure, failureOf } from './failures';
import { watchedFetch } from './http';
import { Reply } from './reply';
import { SDKS } from './sdks';
import { assertReadWhole, tokensOf } from './usage';

interface Request {
  readonly prompt: LanguageModelV3Message[];
  readonly tools?: LanguageModelV3FunctionTool[];
  /** A reply is shown as it is written, and the others are not. */
  readonly purpose: 'reply' | 'summary' | 'title';
  readonly encryptedReasoning?: boolean;
  /** Runs once the provider has taken the request, before any of the reply is shown. */
  readonly onAccepted?: () => Promise<void>;
}

/** Retries until the provider has ended a reply properly, or the attempts are used up. */
export async function request(context: RequestContext, asked: Request): Promise<Reply> {
  const { limits, turn } = context;
  for (let attempts = 1; ; attempts += 1) {
    try {
      return await attempt(context, asked);
    } catch (error) {
      if (!(error instanceof RetryableFailure)) throw error;
      const { code, message, retryAfterMs } = error;
      const waitMs = retryAfterMs ?? backoff(attempts, 500, 10_000);
      if (retryAfterMs && waitMs > limits.modelRetryAfterSeconds * 1000)
        throw new AgentFailure(code, `${message} (It asks to wait ${Math.ceil(waitMs / 1000)} s.)`);
      if (attempts >= limits.modelAttempts)
        throw new AgentFailure(code, `${message} (Attempt ${attempts} of ${attempts}.)`);
      if (code === 'model.rate_limited') await turn.announceDelay?.(new Date(Date.now() + waitMs));
      await pause(Math.max(0, waitMs), turn.signal);
      turn.signal.throwIfAborted();
    }
  }
}

async function attempt(context: RequestContext, asked: Request): Promise<Reply> {
  const { model, limits, turn } = context;
  const { prompt, tools, purpose, encryptedReasoning = false } = asked;
  const { streamFrom } = await SDKS[model.api]();
  const reply = new Reply(model.api, purpose === 'reply' ? turn.draft?.() : undefined);
  const settle = await turn.admit?.(tokensOf(asked, reply));
  const { signal, end } = abortScope(turn.signal);
  const silence = setTimeout(end, limits.modelSilenceSeconds * 1000);
  const rethrowAsProviderFailure = (error: unknown): never => {
    turn.signal.throwIfAborted();
    if (!signal.aborted) throw failureOf(error, model);
    throw new RetryableFailure(
      'model.timeout',
      `The model sent nothing for ${limits.modelSilenceSeconds} s. If it is merely slow, raise limits.modelSilenceSeconds.`,
    );
  };
  let wasAccepted = false;
  try {
    const fetch = watchedFetch(() => silence.refresh());
    // Without a key of ours, an SDK would send the one that it finds in the environment.
    const settings = { baseURL: model.baseUrl, apiKey: model.apiKey ?? 'none', fetch };
    const { stream } = await streamFrom(
      model,
      { prompt, tools, maxOutputTokens: model.outputTokens, abortSignal: signal },
      { settings, sessionId: turn.sessionId, encryptedReasoning },
    ).then(undefined, rethrowAsProviderFailure);
    wasAccepted = true;
    await asked.onAccepted?.();
    await readInto(reply, stream, purpose).catch(rethrowAsProviderFailure);
    if (model.api === 'compatible') assertReadWhole(context, asked, reply);
    if (reply.ending === 'whole' && reply.isEmpty)
      throw new RetryableFailure('model.empty', `The model's ${purpose} was empty.`);
    return reply;
  } finally {
    clearTimeout(silence);
    end();
    // A reply that was cut short or cancelled is paid for too.
    await settle?.(wasAccepted || turn.signal.aborted ? tokensOf(asked, reply) : undefined);
  }
}

async function readInto(
  reply: Reply,
  stream: AsyncIterable<LanguageModelV3StreamPart>,
  purpose: Request['purpose'],
): Promise<void> {
  for await (const part of stream) reply.take(part);
  const { ending, reason, written, isEmpty } = reply;
  if (ending) return;
  throw new Error(
    reason || written > 0 || !isEmpty
      ? `its ${purpose} broke off${reason ? ` (${reason})` : ''}`
      : "it answered with no stream of its kind. Check the provider's URL",
  );
}
