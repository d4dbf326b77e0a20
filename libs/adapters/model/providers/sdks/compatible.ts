import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { Model } from '#libs/settings';
import { EPHEMERAL, type StreamFrom } from '../sdk';
import { chatReasoning } from './chat-reasoning';

export const streamFrom: StreamFrom = (model, options, { settings }) =>
  createOpenAICompatible({
    ...settings,
    apiKey: model.apiKey,
    // The SDK reports Gemini's signatures under this name, and sends back those under "google".
    name: 'google',
    includeUsage: true,
    metadataExtractor: chatReasoning,
    transformRequestBody: (body) =>
      isClaudeOnOpenRouter(model) ? { ...body, cache_control: EPHEMERAL } : body,
  })(model.id).doStream(options);

/** OpenRouter caches the prompts of Claude only when it is asked to. */
function isClaudeOnOpenRouter({ provider, baseUrl, id }: Model): boolean {
  const isOpenRouter = provider === 'openrouter' || new URL(baseUrl).hostname === 'openrouter.ai';
  return isOpenRouter && /^~?anthropic\//.test(id);
}
