import { z } from 'zod';
import { Origin } from '../views/identity';
import { Judgement } from '../views/runs';
import { flag, id, instant, list, scopes } from '../views/view';
import { DECISIONS, LAYERS, MODES } from '../vocabulary/enumerations';
import { Credential, Reading } from './authority';
import { event, type Infer, type Without } from './declaration';
import { CallResult, Idempotency, Proposal } from './transcript';

const Authorization = z.object({
  mode: z.enum(MODES).describe('The call was judged in this mode.'),
  scopes: scopes.describe('These scopes were left after narrowing.'),
  approvalId: id.nullable(),
  grants: list(Reading).describe('These name each grant as it was read.'),
});
export type Authorization = Infer<typeof Authorization>;

const Dispatch = z.object({
  device: z
    .object({ id, linkEpoch: z.int(), deadline: instant })
    .nullable()
    .describe('This is null for a tool of the core.'),
  worker: z
    .object({ epoch: z.int(), deadline: instant })
    .optional()
    .describe("The worker with this claim makes the call itself, outside the session's stream."),
  repeatable: z.boolean(),
});
export type Dispatch = Infer<typeof Dispatch>;

const call = { runId: id, callId: id };
const approval = { ...call, approvalId: id };
const question = { ...call, questionId: id };
const byNobody = { by: z.null(), reason: z.null() };

const Resolved = z.discriminatedUnion('status', [
  z.object({
    ...approval,
    status: z.enum(['approved', 'denied']),
    decision: z.enum(DECISIONS),
    by: Credential,
    reason: z.string().nullable(),
  }),
  z.object({ ...approval, status: z.literal('expired'), decision: z.literal('deny'), ...byNobody }),
  z.object({ ...approval, status: z.literal('cancelled'), decision: z.null(), ...byNobody }),
]);
export type Resolution = Without<Infer<typeof Resolved>, keyof typeof approval>;

export const CALL_EVENTS = {
  'tool.judged': event('The gate judged a call. This precedes whatever the verdict leads to.', {
    ...call,
    ...Judgement.shape,
  }),
  'tool.authorized': event('A call may run.', { ...call, ...Authorization.shape }),
  'tool.dispatched': event('A call is about to be sent or made.', { ...call, ...Dispatch.shape }),
  'tool.confirmed': event(
    'The device was told on this link that it may start the call. Only a call that is not repeatable is confirmed.',
    { ...call, linkEpoch: z.int() },
  ),
  'tool.stranded': event("The call's link stayed lost, so it may be dispatched again.", call),
  'tool.answered_late': event(
    "A device answered a call that had already ended. This changes no outcome, and may follow its run's end or stand among another run's events.",
    { ...call, ...CallResult.shape },
  ),
  'approval.requested': event('A call needs the approval of a person.', {
    ...approval,
    ...Proposal.shape,
    argumentsDigest: z.string(),
    deviceId: id.nullable(),
    layer: z.enum(LAYERS).describe('This layer of the gate asks.'),
    tainted: flag('The session held untrusted content.'),
    deviceAsleep: flag("The call's device was offline."),
    requestedBy: Origin,
    expiresAt: instant,
  }),
  'approval.resolved': event(
    'An approval was given or denied, expired, or was cancelled.',
    Resolved,
  ),
  'approval.voided': event('Whoever gave the approval has lost `approval.resolve`.', approval),
  'question.asked': event('An agent asked the person a question.', {
    ...question,
    question: z.string(),
  }),
  'question.answered': event('The person answered the question.', {
    ...question,
    content: z.string(),
    by: Credential,
    idempotency: Idempotency.optional(),
  }),
};
