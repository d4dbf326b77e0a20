import { z } from 'zod';
import { Origin } from '../views/identity';
import { Judgement } from '../views/runs';
import { flag, id, instant, list, trust, view } from '../views/view';
import { APPROVAL_STATUSES, MODES, OFFLINE_CHOICES, OUTCOMES } from '../vocabulary/enumerations';
import { CALL_EVENTS } from './calls';
import { declareStream, earlierVersion, event, type EventOf, type Infer } from './declaration';
import { MODEL_EVENTS, RECALL_EVENTS } from './model';
import { RUN_EVENTS } from './runs';
import { Compaction, TRANSCRIPT_EVENTS, type Note, type RunMessage } from './transcript';

export const AgentRef = z.object({ name: z.string(), version: z.int() });
export type AgentRef = Infer<typeof AgentRef>;

export const ForkPoint = z.object({
  sessionId: id.describe('The fork was made from this session.'),
  revision: z.int().describe('It holds what that session had up to this revision.'),
});

const Opening = z.object({
  sessionId: id,
  principalId: id,
  agent: AgentRef,
  mode: z.enum(MODES),
  title: z.string().nullable(),
  onDeviceOffline: z.enum(OFFLINE_CHOICES),
  toolSetId: id,
  requestDigest: z
    .string()
    .nullable()
    .describe('This is null unless the request had an idempotency key.'),
  origin: Origin,
  parentRunId: id.optional().describe("A child run's session names the run that started it."),
  shared: flag(
    "Others than the principal read it: it is a group's, a thread's, a guest's or a shared device's.",
  ),
  sharedDeviceId: id
    .optional()
    .describe("The session, or its parent run's session, was opened on this shared device."),
  fork: ForkPoint.extend({
    familyId: id.describe('The first session of the family has this id.'),
    copies: z.int().describe('This many inherited messages and summaries follow.'),
    memoryIds: list(id).optional().describe('What it inherits may quote these memories.'),
  }).optional(),
});
export type Opening = Infer<typeof Opening>;

export const Taint = z.object({
  trust,
  sourceId: id.describe('This message or call brought it in.'),
});
export type Taint = Infer<typeof Taint>;

const SessionChange = Opening.pick({ mode: true, onDeviceOffline: true })
  .extend({ title: z.string(), archived: z.boolean() })
  .partial()
  .extend({ origin: Origin });
export type SessionChange = Infer<typeof SessionChange>;

const Refresh = z.object({ toolSetId: id, origin: Origin });
export type Refresh = Infer<typeof Refresh>;

/** This record of a call outlasts its session's erasure. No user, agent or tool wrote any of it. */
const CallRecord = view('CallRecord', {
  callId: id,
  tool: z
    .string()
    .nullable()
    .describe(
      "This is null unless the session pinned the name, since any other is the agent's text.",
    ),
  argumentsDigest: z.string(),
  proposedAt: instant,
  settledAt: instant.optional().describe('The call ended at this time.'),
  askedBy: Origin,
  alsoAskedBy: list(id)
    .optional()
    .describe('These answered or steered before the call, or are the schedule that fired its run.'),
  trust,
  verdict: Judgement.pick({ verdict: true, layer: true, policyVersion: true }).nullable(),
  approval: z.object({ status: z.enum(APPROVAL_STATUSES), by: Origin.nullable() }).nullable(),
  wasDispatched: z.boolean(),
  deviceId: id.nullable(),
  outcome: z.enum(OUTCOMES).nullable(),
  code: z.string().nullable(),
});
export type CallRecord = Infer<typeof CallRecord>;

const Tombstone = z.object({
  sessionId: id,
  origin: Origin,
  children: list(id).describe('The sessions of its child runs are erased with it.'),
  callCount: z.int(),
  calls: list(CallRecord).describe('These are the records of the first 2,000 calls.'),
});

export const SESSION_STREAM = declareStream(
  'session-<id>',
  'It holds one conversation, with its runs, calls and approvals.',
  {
    'session.opened': event(
      'A session was opened, and pinned its agent and its tools.',
      Opening,
      earlierVersion(
        'It stored `fail` when nobody had chosen, so it is read with `onDeviceOffline: wait`.',
        Opening,
        (opening) => ({ ...opening, onDeviceOffline: 'wait' }),
      ),
    ),
    'session.tainted': event('The session took in its first untrusted content.', Taint),
    'session.changed': event(
      "These settings changed. A stricter mode holds at once, and a more lenient one from the next run. The agent is the origin of a model's title.",
      SessionChange,
    ),
    'session.tools_refreshed': event('The session pinned its tools anew.', Refresh),
    'session.compacted': event(
      'A model reads this summary in place of the revisions before `keepsFrom`, which stay in the log.',
      Compaction,
    ),
    'session.deleted': event('This is the tombstone, with a record of each call.', Tombstone),
    'session.calls_kept': event('These records of calls did not fit into the tombstone.', {
      calls: list(CallRecord),
    }),
    ...TRANSCRIPT_EVENTS,
    ...RUN_EVENTS,
    ...RECALL_EVENTS,
    ...MODEL_EVENTS,
    ...CALL_EVENTS,
  },
);

/** A note and a run's message are separate members, so that ruling out one leaves the other. */
export type SessionEvent =
  | Exclude<EventOf<typeof SESSION_STREAM>, { type: 'message.added' }>
  | { type: 'message.added'; data: RunMessage }
  | { type: 'message.added'; data: Note };

export type RunEvent = Extract<SessionEvent, { data: { runId: string } }>;

export type ModelEvent = Extract<RunEvent, { type: keyof typeof MODEL_EVENTS }>;

export type TranscriptEvent =
  ModelEvent | Extract<RunEvent, { type: keyof typeof TRANSCRIPT_EVENTS }>;

export function isNote(event: SessionEvent): event is { type: 'message.added'; data: Note } {
  return event.type === 'message.added' && event.data.runId === null;
}
