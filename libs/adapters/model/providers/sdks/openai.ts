import { createOpenAI } from '@ai-sdk/openai';
import type { StreamFrom } from '../sdk';

export const streamFrom: StreamFrom = (
  { id },
  options,
  { settings, sessionId, encryptedReasoning },
) => {
  // A function is strict by default, which would make each optional argument required.
  const tools = options.tools?.map((tool) => ({ ...tool, strict: false }));
  // The SDK asks for this only for the ids that it knows, and not for a deployment's name.
  const include = encryptedReasoning ? ['reasoning.encrypted_content'] : undefined;
  const providerOptions = { openai: { store: false, promptCacheKey: sessionId, include } };
  return createOpenAI(settings)
    .responses(id)
    .doStream({ ...options, tools, providerOptions });
};
