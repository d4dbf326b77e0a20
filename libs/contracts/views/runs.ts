import { z } from 'zod';
import { CallResult, Failure } from '../events/transcript';
import {
  APPROVAL_STATUSES,
  DECISIONS,
  EFFECTS,
  LAYERS,
  MODES,
  OUTCOMES,
  RUN_STATUSES,
  VERDICTS,
} from '../vocabulary/enumerations';
import { Origin } from './identity';
import { id, instant, scopes, trust, view } from './view';

const verdict = z.enum(VERDICTS);
const layer = z.enum(LAYERS);

export const Judgement = view('Judgement', {
  verdict,
  layer: layer
    .nullable()
    .describe('This is the first layer that denies, or else the first that asks.'),
  layers: z.array(z.object({ layer, verdict, reason: z.string().nullable() })),
  effect: z.enum(EFFECTS).describe('The tool has this effect once the policy has reclassified it.'),
  mode: z.enum(MODES).describe('The call was judged in this mode.'),
  policyVersion: z.string(),
});
export type Judgement = z.infer<typeof Judgement>;

export const RunAccepted = view('RunAccepted', { runId: id });
export type RunAccepted = z.infer<typeof RunAccepted>;

export const WaitStopped = view('WaitStopped', {
  runId: id,
  callIds: z.array(id).describe('The request ended these calls, if any waited.'),
});
export type WaitStopped = z.infer<typeof WaitStopped>;

const Result = CallResult.extend({ output: z.unknown() });

export const LateResult = view('LateResult', {
  ...Result.omit({ memoryIds: true }).shape,
  at: instant,
});
export type LateResult = z.infer<typeof LateResult>;

export const CallView = view('Call', {
  id,
  tool: z.string(),
  arguments: z.unknown(),
  ...Result.shape,
  outcome: z.enum(OUTCOMES).nullable(),
  trust: trust.nullable(),
  lateResult: LateResult.optional().describe(
    'The device gave this answer after the call had ended.',
  ),
});
export type CallView = z.infer<typeof CallView>;

export const RunView = view('Run', {
  id,
  sessionId: id,
  revision: z.int().describe("The run's first event has this revision in the session's stream."),
  parentRunId: id.nullable(),
  status: z.enum(RUN_STATUSES),
  suspension: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('APPROVAL'), callId: id, approvalId: id }),
      z.object({ kind: z.literal('USER'), callId: id, questionId: id, question: z.string() }),
      z.object({ kind: z.literal('HAND_OFF'), callId: id, deviceId: id, deadline: instant }),
      z.object({ kind: z.literal('CHILD_RUN'), callId: id, childSessionId: id, childRunId: id }),
    ])
    .nullable(),
  scopes: scopes.describe('The run is stamped with these scopes, and can never do more.'),
  origin: Origin,
  failure: Failure.nullable(),
  calls: z.array(CallView),
});
export type RunView = z.infer<typeof RunView>;

export const ApprovalView = view('Approval', {
  id,
  sessionId: id,
  runId: id,
  callId: id,
  tool: z.string(),
  deviceId: id.nullable(),
  deviceAsleep: z.boolean().describe('The approval is pending, and its device is offline now.'),
  arguments: z.unknown(),
  argumentsDigest: z.string(),
  status: z.enum(APPROVAL_STATUSES),
  tainted: z
    .boolean()
    .describe('Its session held untrusted content, which may have led to the call.'),
  requestedBy: Origin,
  requestedAt: instant,
  expiresAt: instant,
  resolvedBy: Origin.nullable(),
  resolvedAt: instant.nullable(),
  reason: z.string().nullable(),
});
export type ApprovalView = z.infer<typeof ApprovalView>;

export const Resolved = view('Resolved', {
  id,
  decision: z.enum(DECISIONS),
  status: z.enum(['approved', 'denied']),
});
export type Resolved = z.infer<typeof Resolved>;
