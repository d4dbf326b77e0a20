import { z } from 'zod';
import { id, jsonObject, membersOf, streamOf } from '#libs/contracts';

const run = { threadId: id, runId: id.describe("This repeats the request's `runId`.") };

const message = z.object({
  id,
  role: z.enum(['user', 'assistant', 'tool']),
  content: z.string().optional(),
  toolCallId: id.optional(),
  toolCalls: z
    .array(
      z.object({
        id,
        type: z.literal('function'),
        function: z.object({ name: z.string(), arguments: z.string() }),
      }),
    )
    .optional(),
});

const interrupt = z.object({
  id: id.describe('Answer with it as an `interruptId` in `resume`.'),
  toolCallId: id,
  reason: z.enum(['tool_call', 'input_required']),
  message: z.string(),
  expiresAt: z.string().optional(),
  responseSchema: jsonObject,
  metadata: jsonObject.optional(),
});

/** These are the events of AG-UI that we send. */
export const AgUiStream = streamOf('AgUi', () =>
  membersOf((type) => `AgUi${type}`, {
    RUN_STARTED: ['Every response begins so.', { ...run, metadata: z.object({ sessionId: id }) }],
    MESSAGES_SNAPSHOT: ["These replace the client's messages.", { messages: z.array(message) }],
    TEXT_MESSAGE_START: ['A reply begins.', { messageId: id, role: z.literal('assistant') }],
    TEXT_MESSAGE_CONTENT: ['A reply grows.', { messageId: id, delta: z.string() }],
    TEXT_MESSAGE_END: ['A reply ends.', { messageId: id }],
    TOOL_CALL_START: [
      'The agent proposes a call.',
      { toolCallId: id, toolCallName: z.string(), parentMessageId: id },
    ],
    TOOL_CALL_ARGS: ["These are the call's arguments.", { toolCallId: id, delta: z.string() }],
    TOOL_CALL_END: ['The proposal is complete.', { toolCallId: id }],
    TOOL_CALL_RESULT: [
      'A call has ended.',
      { messageId: id, toolCallId: id, content: z.string(), role: z.literal('tool') },
    ],
    RUN_FINISHED: [
      'The run has ended, or needs a person. This is the last event.',
      {
        ...run,
        outcome: z.object({
          type: z.enum(['success', 'cancelled', 'interrupt']),
          interrupts: z.array(interrupt).optional(),
        }),
      },
    ],
    RUN_ERROR: [
      'The run has failed. This is the last event.',
      { code: z.string(), message: z.string() },
    ],
  }),
);
