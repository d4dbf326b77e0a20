import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3TextPart,
} from '@ai-sdk/provider';

type UserPart = LanguageModelV3TextPart | LanguageModelV3FilePart;

/** Without these, a model would mistake a cancelled or failed request for one that is still open. */
export const ENDINGS = {
  'run.cancelled': '[I was stopped here, and will not go on with this unless I am asked to.]',
  'run.failed': '[An error ended my turn here, before I had answered.]',
};

/** Adjacent texts are joined, because some servers accept only a string as a message. */
export function userMessage(...given: (string | UserPart)[]): LanguageModelV3Message {
  const content: UserPart[] = [];
  for (const item of given) {
    const part = typeof item === 'string' ? { type: 'text' as const, text: item } : item;
    const last = content.at(-1);
    if (part.type === 'text' && last?.type === 'text')
      content.splice(-1, 1, { type: 'text', text: `${last.text}\n\n${part.text}` });
    else content.push(part);
  }
  return { role: 'user', content };
}

export function assistantMessage(text: string): LanguageModelV3Message {
  return { role: 'assistant', content: [{ type: 'text', text }] };
}

/** Many chat templates refuse two user messages in a row, and Mistral refuses one after a result. */
export function alternating(messages: readonly LanguageModelV3Message[]): LanguageModelV3Message[] {
  const sequence: LanguageModelV3Message[] = [];
  for (const message of messages) {
    const last = sequence.at(-1);
    if (message.role === 'user' && last?.role === 'user') {
      sequence.splice(-1, 1, userMessage(...last.content, ...message.content));
      continue;
    }
    if (message.role === 'user' && last?.role === 'tool')
      sequence.push(assistantMessage('[I have the results, and am reading on.]'));
    sequence.push(message);
  }
  return sequence;
}
