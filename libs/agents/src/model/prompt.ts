import type { ModelMessage, TextPart, ToolCallPart, ToolResultPart } from 'ai';
import type { Recorded } from '#libs/event-store';
import { isJsonObject } from '#libs/json';
import { taints } from '#libs/protocol';
import type { SessionEvent } from '#libs/sessions';
import { ToolNames } from './tool-names';

/**
 * The conversation as a model reads it. Untrusted content is a JSON string inside a labelled
 * object, so nothing in it can close the label and speak as the user.
 */
export async function promptOf(
  history: AsyncIterable<Recorded<SessionEvent>>,
): Promise<ModelMessage[]> {
  const messages: ModelMessage[] = [];
  const calls = new Map<string, ToolCallPart>();

  const say = (part: TextPart | ToolCallPart): void => {
    const last = messages.at(-1);
    if (last?.role === 'assistant' && Array.isArray(last.content)) last.content.push(part);
    else messages.push({ role: 'assistant', content: [part] });
  };

  for await (const { type, data, revision } of history) {
    if (type === 'message.added' && data.role === 'user') {
      const { trust, content } = data;
      messages.push({
        role: 'user',
        content: taints(trust) ? JSON.stringify({ trust, content }) : content,
      });
    } else if (type === 'message.added' && data.content !== '') {
      say({ type: 'text', text: data.content });
    } else if (type === 'tool.proposed') {
      const call: ToolCallPart = {
        type: 'tool-call',
        // Our call ids are longer than providers allow. The revision is as unique, and as stable.
        toolCallId: `call${String(revision).padStart(5, '0')}`,
        toolName: ToolNames.forProvider(data.tool),
        input: isJsonObject(data.arguments) ? data.arguments : {},
      };
      calls.set(data.callId, call);
      say(call);
    } else if (type === 'tool.settled') {
      const call = calls.get(data.callId);
      if (call) messages.push({ role: 'tool', content: [resultFor(call, data)] });
    }
  }
  return messages;
}

function resultFor(
  { toolCallId, toolName }: ToolCallPart,
  { outcome, code, output, error, trust }: Extract<SessionEvent, { type: 'tool.settled' }>['data'],
): ToolResultPart {
  const result =
    outcome === 'succeeded' ? { outcome, trust, output } : { outcome, trust, code, error };
  return {
    type: 'tool-result',
    toolCallId,
    toolName,
    output: { type: 'text', value: JSON.stringify(result) },
  };
}
