// These events hold a conversation, in a session's stream and in a device's trail alike.
import { z } from 'zod';
import { Attachment } from '../views/artifacts';
import { Origin } from '../views/identity';
import { flag, id, instant, json, list, trust } from '../views/view';
import { OUTCOMES, WARNING_CODES } from '../vocabulary/enumerations';
import { Credential } from './authority';
import { event, type Infer } from './declaration';

export const Message = z.object({
  messageId: id,
  role: z.enum(['user', 'assistant']),
  content: z.string(),
  trust,
  origin: Origin,
  attachments: list(Attachment).optional(),
  warning: z
    .enum(WARNING_CODES)
    .optional()
    .describe('The core wrote this message, to tell the person what the model was not given.'),
  stopped: flag('A person stopped the run while the agent wrote this, so it breaks off.'),
});
export type Message = Infer<typeof Message>;

export const Idempotency = z.object({ keyDigest: z.string(), requestDigest: z.string() });
export type Idempotency = Infer<typeof Idempotency>;

export const Proposal = z.object({ tool: z.string(), arguments: json });
export type Proposal = Infer<typeof Proposal>;

export const CallResult = z.object({
  outcome: z.enum(OUTCOMES),
  code: z.string().nullable(),
  output: json,
  error: z.string().nullable(),
  trust,
  artifact: Attachment.optional().describe(
    'This artifact also holds the output, which is too large for a prompt.',
  ),
  files: list(Attachment)
    .optional()
    .describe("These artifacts hold the bytes of the output's binary parts, in order."),
  memoryIds: list(id).optional().describe('The call quotes these memories.'),
  sessionIds: list(id).optional().describe('The call quotes these sessions.'),
});
export type CallResult = Infer<typeof CallResult>;

export const RunMessage = Message.extend({
  runId: id,
  steeredBy: Credential.optional().describe(
    'This sender added the message to a run that was under way. The agent reads it at the next `run.steered`.',
  ),
  idempotency: Idempotency.optional(),
});
export type RunMessage = Infer<typeof RunMessage>;

const Inheritance = z.object({
  at: instant.describe('The original was written at this time.'),
  calls: list(z.object({ id, ...Proposal.shape, ...CallResult.shape })).describe(
    'The agent made these calls with the original. A long output is cut, and what a search found is left out.',
  ),
  ending: z
    .enum(['cancelled', 'failed', 'refused'])
    .optional()
    .describe("The original's run ended here without an answer, or the model refused all of it."),
});
export type Inheritance = Infer<typeof Inheritance>;

/** A note is a message that starts no run, and may arrive during one. A fork inherits messages as notes. */
export const Note = Message.extend({
  runId: z.null(),
  idempotency: Idempotency.nullable(),
  notifies: z
    .object({ deviceId: id.nullable() })
    .optional()
    .describe('The note raises a notice for this device, or for all devices if the id is null.'),
  inherited: Inheritance.optional().describe('A fork copied the message, and kept its id.'),
});
export type Note = Infer<typeof Note>;

export const Compaction = z.object({
  summary: z.string(),
  trust,
  keepsFrom: z.int(),
  memoryIds: list(id)
    .optional()
    .describe('The summary may quote these memories, since it builds on one of release 0.1.'),
  withheld: flag(
    'This is never stored. A reader gets it, and no summary, once one of those memories is forgotten.',
  ),
});
export type Compaction = Infer<typeof Compaction>;

export const Failure = z.object({ code: z.string(), detail: z.string() });
export type Failure = Infer<typeof Failure>;

export const Effort = z.object({ steps: z.int(), toolCalls: z.int() });
export type Effort = Infer<typeof Effort>;

export const TRANSCRIPT_EVENTS = {
  'message.added': event(
    'A person, an agent or the core wrote a message. A note or an inherited message belongs to no run, so its `runId` is null.',
    z.union([RunMessage, Note]),
  ),
  'tool.proposed': event('An agent proposed a call in a step.', {
    runId: id,
    callId: id,
    step: z.int(),
    ...Proposal.shape,
    argumentsDigest: z.string(),
  }),
  'tool.settled': event(
    'A call ended. Each call has exactly one such event, and that of `tools.search` follows its proposal at once. The items in the output of `memory.search` are `{id, span, headingSpan, line}`, and those of `conversation.search` are `{sessionId, titleRevision, trust, messages: [{revision, span}]}`. The output of `memory.read` is `{part: {id, span}}`.',
    { runId: id, callId: id, ...CallResult.shape },
  ),
  'run.completed': event('The agent took its last step.', {
    runId: id,
    steps: z.int(),
    unwatched: flag('Nobody would have seen the answer.'),
  }),
  'run.failed': event('The run ended with an error.', {
    runId: id,
    ...Failure.shape,
    parentRunId: id.optional().describe('A child run names its parent.'),
  }),
};
