// Chat completions have no standard field for reasoning. A service wants it back in the field in
// which it came, and refuses the others: `reasoning_content` at DeepSeek and Kimi, `reasoning` at
// Ollama and Groq, `reasoning_details` at OpenRouter, and parts of `content` at Mistral.
import type { MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { JSONObject, JSONValue } from '@ai-sdk/provider';
import { z } from 'zod';

const text = z.string().optional().catch(undefined);

const detail = z
  .object({ type: z.string(), index: z.number().nullish(), text, summary: text })
  .catchall(z.custom<JSONValue>());
type Detail = z.infer<typeof detail>;

const contentPart = z.object({
  text,
  thinking: z.array(z.object({ text })).optional(),
});

const chunk = z.object({
  choices: z.array(
    z.object({
      delta: z.object({
        reasoning_content: text,
        reasoning: text,
        reasoning_details: z.array(detail).catch([]),
        content: z
          .array(contentPart)
          .or(z.string().transform((it) => [{ text: it }]))
          .catch([]),
      }),
    }),
  ),
});

/** Gathers a reply's reasoning as fields that the SDK will copy into the message that goes back. */
export const chatReasoning: MetadataExtractor = {
  extractMetadata: () => Promise.resolve(undefined),
  createStreamExtractor() {
    const texts: { reasoning_content?: string; reasoning?: string } = {};
    const details: Detail[] = [];
    const content = { thinking: '', text: '' };
    return {
      processChunk(value) {
        const delta = chunk.safeParse(value).data?.choices[0]?.delta;
        if (!delta) return;
        for (const field of ['reasoning_content', 'reasoning'] as const)
          if (delta[field] !== undefined) texts[field] = (texts[field] ?? '') + delta[field];
        for (const piece of delta.reasoning_details) append(details, piece);
        for (const part of delta.content as z.infer<typeof contentPart>[]) {
          content.text += part.text ?? '';
          content.thinking += part.thinking?.map((it) => it.text).join('') ?? '';
        }
      },
      buildMetadata() {
        const fields: JSONObject =
          details.length > 0 ? { reasoning_details: details } : { ...texts };
        if (content.thinking)
          fields.content = [
            { type: 'thinking', thinking: [{ type: 'text', text: content.thinking }] },
            ...(content.text ? [{ type: 'text', text: content.text }] : []),
          ];
        return Object.keys(fields).length > 0 ? { openaiCompatible: fields } : undefined;
      },
    };
  },
};

/** A text or a summary streams in pieces, and its signature comes with the last. */
function append(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = piece.type === 'reasoning.summary' ? 'summary' : 'text';
  const goesOn = last?.type === piece.type && last.index === piece.index && !last.signature;
  if (!goesOn || piece.type === 'reasoning.encrypted') {
    details.push(piece);
    return;
  }
  const given = Object.entries(piece).filter(([, value]) => value);
  Object.assign(last, Object.fromEntries(given), {
    [field]: (last[field] ?? '') + (piece[field] ?? ''),
  });
}
