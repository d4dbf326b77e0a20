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
  SUSPENSION_KINDS,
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
  ...Result.omit({ memoryIds: true, sessionIds: true }).shape,
  at: instant,
});
export type LateResult = z.infer<typeof LateResult>;

export const CallView = view('Call', {
  id,
  tool: z.string(),
  arguments: z.unknown(),
  ...Result.shape,
  outcome: z
    .enum(OUTCOMES)
    .nullable()
    .describe(
      'This is null until the call ends. `uncertain` means that it may have taken effect, so do not repeat it blindly.',
    ),
  code: Result.shape.code.describe(
    'A call that did not succeed has a stable code, such as `approval.denied`.',
  ),
  output: z.unknown().describe('A call that succeeded returned this JSON. Otherwise it is null.'),
  error: Result.shape.error.describe('This tells a person why the call did not succeed.'),
  trust: trust.nullable().describe('The output has this label.'),
  approvalReason: z
    .string()
    .optional()
    .describe('The person said this when they approved the call.'),
  lateResult: LateResult.optional().describe(
    'The device gave this answer after the call had ended.',
  ),
});
export type CallView = z.infer<typeof CallView>;

const run = {
  id,
  sessionId: id,
  revision: z.int().describe("The run's first event has this revision in the session's stream."),
  parentRunId: id.nullable().describe('A child run names the run that started it.'),
  status: z
    .enum(RUN_STATUSES)
    .describe(
      'A run has ended once it is `COMPLETED`, `FAILED` or `CANCELLED`. A run that waits for a child run is `WAITING_FOR_APPROVAL`, and one that waits for a device is `WAITING_FOR_USER`.',
    ),
  origin: Origin.describe('This key, device, pairing or schedule started the run.'),
  failure: Failure.nullable().describe('This is null unless the run has failed.'),
};

export const RunSummary = view('RunSummary', {
  ...run,
  waitsFor: z
    .enum(SUSPENSION_KINDS)
    .nullable()
    .describe("This is the `kind` of the run's suspension, if it waits."),
  queuedAt: instant,
  endedAt: instant.nullable(),
});
export type RunSummary = z.infer<typeof RunSummary>;

const suspension = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('APPROVAL'), callId: id, approvalId: id }),
  z.object({
    kind: z.literal('USER'),
    callId: id,
    questionId: id,
    question: z.string(),
  }),
  z.object({
    kind: z.literal('HAND_OFF'),
    callId: id,
    deviceId: id,
    deadline: instant.describe('The call is given up if its device has not attached by then.'),
  }),
  z.object({
    kind: z.literal('CHILD_RUN'),
    callId: id,
    childSessionId: id,
    childRunId: id,
  }),
]);

export const RunView = view('Run', {
  ...run,
  suspension: suspension
    .nullable()
    .describe(
      'The run waits for an approval, an answer, a device or a child run. Otherwise this is null.',
    ),
  scopes: scopes.describe('The run is stamped with these scopes, and can never do more.'),
  calls: z.array(CallView).describe('The calls are in the order in which they were proposed.'),
});
export type RunView = z.infer<typeof RunView>;

export const ApprovalView = view('Approval', {
  id,
  sessionId: id,
  runId: id,
  callId: id,
  tool: z.string(),
  deviceId: id
    .nullable()
    .describe('The call would run on this device, or in the core if this is null.'),
  deviceAsleep: z.boolean().describe('The approval is pending, and its device is offline now.'),
  arguments: z.unknown(),
  argumentsDigest: z
    .string()
    .describe('The approval holds only for the arguments that have this SHA-256.'),
  status: z
    .enum(APPROVAL_STATUSES)
    .describe(
      'An approval is `cancelled` if its run ended first, and `void` if its approver lost the scope before the call was sent.',
    ),
  tainted: z
    .boolean()
    .describe('Its session held untrusted content, which may have led to the call.'),
  requestedBy: Origin.describe('This key, device, pairing or schedule started the run.'),
  requestedAt: instant,
  expiresAt: instant.describe('An approval that is still pending then counts as denied.'),
  resolvedBy: Origin.nullable().describe('This is null unless a person has decided.'),
  resolvedAt: instant.nullable(),
  reason: z.string().nullable().describe('Whoever decided gave this reason.'),
  callStatus: z
    .enum(['queued', 'waiting_for_device', 'running', ...OUTCOMES])
    .nullable()
    .describe(
      "This tells what came of an approved call, and is null for any other approval. It ends as the call's outcome, or as the device's own answer if that comes late.",
    ),
  callError: z
    .string()
    .nullable()
    .describe("This is the beginning of the call's error, which a tool may have written."),
});
export type ApprovalView = z.infer<typeof ApprovalView>;

export const Resolved = view('Resolved', {
  id,
  decision: z.enum(DECISIONS),
  status: z.enum(['approved', 'denied']),
  resolvedBy: Origin.describe(
    'The decision of this key, device or pairing is the one that counts.',
  ),
  alreadyResolved: z
    .boolean()
    .describe(
      'The same decision had been made before, so this request and its reason were not stored.',
    ),
});
export type Resolved = z.infer<typeof Resolved>;
