// Servers that speak chat completions say what a model can do, but each in its own way.
import { z } from 'zod';
import { abortScope } from '#libs/platform/concurrency';
import { isLoopback, type Model } from '#libs/settings';
import type { StepContext } from '../turn';
import { watchedFetch } from './http';

const ANSWER_WITHIN_MS = 10_000;

/** This is the context that Ollama gives a model on most machines. */
export const SMALLEST_CONTEXT_TOKENS = 4096;

export interface ModelFacts {
  readonly contextTokens?: number;
  readonly tools?: boolean;
  readonly images?: boolean;
}

/** The server is unreachable or busy, and may answer the next time. */
class Unavailable extends Error {}

const size = z.int().min(1).optional().catch(undefined);
const flag = z.boolean().optional().catch(undefined);
const names = z.array(z.string()).optional().catch(undefined);

/** These are the fields that OpenRouter, vLLM, Groq and Mistral use. */
const modelList = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      context_length: size,
      max_model_len: size,
      context_window: size,
      max_context_length: size,
      supported_parameters: names,
      architecture: z.object({ input_modalities: names }).optional().catch(undefined),
      capabilities: z.object({ vision: flag, function_calling: flag }).optional().catch(undefined),
    }),
  ),
});
const ollamaModel = z.object({
  capabilities: z.array(z.string()),
  remote_host: z.string().optional(),
});
const ollamaLoaded = z.object({
  models: z.array(z.object({ name: z.string(), context_length: size })),
});
const llamaCppProperties = z.object({
  default_generation_settings: z.object({ n_ctx: size }),
  modalities: z.object({ vision: flag }).optional(),
});
const lmStudioModels = z.object({
  data: z.array(z.object({ id: z.string(), type: z.string(), loaded_context_length: size })),
});

type Ask = <T>(
  path: string,
  answer: z.ZodType<T>,
  options?: { body?: object; withinMs?: number },
) => Promise<T | undefined>;

export function isLocal({ provider, baseUrl }: Model): boolean {
  return provider === 'ollama' || baseUrl.startsWith('http:') || isLoopback(baseUrl);
}

/** Returns undefined if the server is unavailable, and an empty object if it reports nothing. */
export async function discover(context: StepContext): Promise<ModelFacts | undefined> {
  const { model, limits } = context;
  const ask = clientFor(context);
  const root = model.baseUrl.replace(/\/v1$/, '');
  try {
    const ofLocalServer =
      isLocal(model) &&
      ((await askOllama(ask, root, model.id, limits.modelSilenceSeconds * 1000)) ??
        (await askLlamaCpp(ask, root)) ??
        (await askLmStudio(ask, root, model.id)));
    return ofLocalServer || (await askForList(ask, model));
  } catch (error) {
    if (error instanceof Unavailable) return undefined;
    throw error;
  }
}

/** Ollama chooses a context by the machine's memory, and names it only for a model that is loaded. */
async function askOllama(
  ask: Ask,
  root: string,
  id: string,
  loadWithinMs: number,
): Promise<ModelFacts | undefined> {
  const body = { model: id };
  const shown = await ask(`${root}/api/show`, ollamaModel, { body });
  if (!shown) return undefined;
  // A request with no prompt loads the model, with the settings that a chat completion will have.
  await ask(`${root}/api/generate`, z.unknown(), { body, withinMs: loadWithinMs });
  const loaded = await ask(`${root}/api/ps`, ollamaLoaded);
  const spellings = [id, `${id}:latest`].map((it) => it.toLowerCase());
  const running = loaded?.models.find(({ name }) => spellings.includes(name.toLowerCase()));
  return {
    contextTokens:
      running?.context_length ?? (shown.remote_host ? undefined : SMALLEST_CONTEXT_TOKENS),
    tools: shown.capabilities.includes('tools'),
    images: shown.capabilities.includes('vision'),
  };
}

async function askLlamaCpp(ask: Ask, root: string): Promise<ModelFacts | undefined> {
  const answer = await ask(`${root}/props`, llamaCppProperties);
  const contextTokens = answer?.default_generation_settings.n_ctx;
  return answer && { contextTokens, images: answer.modalities?.vision };
}

async function askLmStudio(ask: Ask, root: string, id: string): Promise<ModelFacts | undefined> {
  const list = await ask(`${root}/api/v0/models`, lmStudioModels);
  const answer = list?.data.find((it) => it.id === id);
  return answer && { contextTokens: answer.loaded_context_length, images: answer.type === 'vlm' };
}

async function askForList(ask: Ask, { baseUrl, id }: Model): Promise<ModelFacts> {
  const list = await ask(`${baseUrl}/models`, modelList);
  const it = list?.data.find((listed) => listed.id === id);
  if (!it) return {};
  return {
    contextTokens:
      it.context_length ?? it.max_model_len ?? it.context_window ?? it.max_context_length,
    tools: it.supported_parameters?.includes('tools') ?? it.capabilities?.function_calling,
    images: it.architecture?.input_modalities?.includes('image') ?? it.capabilities?.vision,
  };
}

/** A request that the server does not understand yields undefined. */
function clientFor({ model: { apiKey }, turn }: StepContext): Ask {
  return async (url, answer, { body, withinMs = ANSWER_WITHIN_MS } = {}) => {
    const { signal, end } = abortScope(turn.signal);
    const timeout = setTimeout(end, withinMs);
    try {
      const response = await watchedFetch()(url, {
        signal,
        headers: {
          'content-type': 'application/json',
          ...(apiKey && { authorization: `Bearer ${apiKey}` }),
        },
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      });
      const text = await response.text();
      if ([429, 500, 502, 503, 504].includes(response.status)) throw new Unavailable();
      return answer.safeParse(JSON.parse(text)).data;
    } catch (error) {
      turn.signal.throwIfAborted();
      if (error instanceof SyntaxError) return undefined;
      throw new Unavailable();
    } finally {
      clearTimeout(timeout);
      end();
    }
  };
}
