import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { jsonSchema, streamText, type FinishReason, type ToolSet } from 'ai';
import { scopeWithin } from '#libs/concurrency';
import { UnacceptableJson, parseJson, type Json } from '#libs/json';
import { messageOf } from '#libs/logging';
import { MAX_BODY_BYTES, MAX_CALLS_PER_STEP, type ToolView } from '#libs/protocol';
import type { Proposal, Step } from '#libs/sessions';
import type { ModelSettings } from '#libs/settings';
import { AgentFailure, type Turn } from '../turn';
import { promptOf } from './prompt';
import { ToolNames } from './tool-names';

// The SDK would print its warnings between our structured log lines.
globalThis.AI_SDK_LOG_WARNINGS = false;

/** Half a reply must not pass for a whole one. */
const CUT_MARKS: Partial<Record<FinishReason, string>> = {
  length: "\n\n[The reply was cut off at the model's length limit.]",
  'content-filter': "\n\n[The reply was cut off by the model's content filter.]",
};

export interface ModelCall extends Omit<ModelSettings, 'name'> {
  /** `<provider>/<id>`, as the session's version of its agent has it. */
  readonly model: string;
  readonly instructions: string;
  readonly silenceMs: number;
}

/** One request to the model. It only proposes calls: the SDK is given nothing to execute. */
export async function modelStep(call: ModelCall, turn: Turn): Promise<Step> {
  const { model, instructions, baseUrl, apiKey, silenceMs } = call;
  const names = new ToolNames(turn.tools.map(({ name }) => name));
  const messages = await promptOf(turn.history());
  const request = scopeWithin(turn.signal);
  const silence = setTimeout(request.end, silenceMs);

  let text = '';
  let length = 0;
  const proposals: Proposal[] = [];
  try {
    const { fullStream } = streamText({
      model: createOpenAICompatible({ name: 'model', baseURL: baseUrl, apiKey })(
        model.slice(model.indexOf('/') + 1),
      ),
      system: instructions,
      messages,
      tools: toolSetOf(turn.tools),
      abortSignal: request.signal,
      onError: () => undefined,
    });
    for await (const part of fullStream) {
      silence.refresh();
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-delta') {
        text += part.text;
        length += part.text.length;
        turn.draft(part.text);
      } else if (part.type === 'tool-input-delta') {
        length += part.delta.length;
      } else if (part.type === 'tool-call') {
        proposals.push({
          tool: names.fromProvider(part.toolName),
          arguments: argumentsOf(part.input),
        });
      } else if (part.type === 'finish' && part.rawFinishReason !== undefined) {
        return { text: text + (CUT_MARKS[part.finishReason] ?? ''), proposals };
      }
      if (length > MAX_BODY_BYTES || proposals.length > MAX_CALLS_PER_STEP) {
        throw new Error(
          `its reply is over ${MAX_BODY_BYTES} characters or ${MAX_CALLS_PER_STEP} calls`,
        );
      }
    }
    throw new Error('its reply was cut off');
  } catch (error) {
    turn.signal.throwIfAborted();
    if (request.signal.aborted) {
      throw new AgentFailure('model.timeout', `The model sent nothing for ${silenceMs / 1000} s.`);
    }
    throw new AgentFailure('model.failed', `The model failed: ${describe(error, apiKey)}`);
  } finally {
    clearTimeout(silence);
    request.end();
  }
}

function toolSetOf(tools: readonly ToolView[]): ToolSet {
  return Object.fromEntries(
    tools.map(({ name, description, inputSchema }) => [
      ToolNames.forProvider(name),
      { description, inputSchema: jsonSchema(inputSchema) },
    ]),
  );
}

/** What cannot be stored as arguments is kept as text, which the pipeline refuses to the model. */
function argumentsOf(input: unknown): Json {
  try {
    return parseJson(JSON.stringify(input ?? {}, finiteOnly));
  } catch (error) {
    return `The model's input ${error instanceof UnacceptableJson ? error.message : 'cannot be stored'}.`;
  }
}

/** `JSON.stringify` would silently turn an overflowed number into null. */
function finiteOnly(_key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new RangeError();
  return value;
}

/** Providers quote a wrong key back in their errors. */
function describe(error: unknown, apiKey: string | undefined): string {
  const isPlainObject = typeof error === 'object' && !(error instanceof Error);
  const message = isPlainObject ? JSON.stringify(error) : messageOf(error);
  return (apiKey ? message.replaceAll(apiKey, '[key]') : message).slice(0, 1000);
}
