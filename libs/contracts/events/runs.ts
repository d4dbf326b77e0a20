import { z } from 'zod';
import { id, instant, list, scopes } from '../views/view';
import { Credential, Permit } from './authority';
import { event, type Infer, type Without } from './declaration';
import { Effort, Idempotency } from './transcript';

const Lineage = z.object({
  parentRunId: id,
  requesters: list(Credential),
  permits: list(Permit).describe('Each run above the child contributes one.'),
  allowance: Effort,
});
export type Lineage = Infer<typeof Lineage>;

const call = { runId: id, callId: id };

const Suspended = z.discriminatedUnion('kind', [
  z.object({ ...call, kind: z.literal('APPROVAL'), approvalId: id }),
  z.object({ ...call, kind: z.literal('USER'), questionId: id }),
  z.object({ ...call, kind: z.literal('HAND_OFF'), deviceId: id, deadline: instant }),
  z.object({ ...call, kind: z.literal('CHILD_RUN'), childSessionId: id, childRunId: id }),
]);
export type Suspension = Without<Infer<typeof Suspended>, 'runId'>;

const CancelReason = z.enum(['requested', 'submitter_revoked', 'parent_ended', 'restored']);
export type CancelReason = z.infer<typeof CancelReason>;

const claim = { runId: id, epoch: z.int(), nodeId: id };

export const RUN_EVENTS = {
  'run.queued': event('A message started a run.', {
    runId: id,
    submitter: Credential,
    scopes: scopes.describe('This is the stamp: the most that the run can ever do.'),
    idempotency: Idempotency.nullable(),
    traceparent: z
      .string()
      .optional()
      .describe('This carries the trace of the request to the nodes that work on the run.'),
    lineage: Lineage.optional().describe(
      'A child run inherits these bounds from the runs above it.',
    ),
    scheduleId: id.optional().describe("This schedule fired the run, in the submitter's name."),
    timeZone: z
      .string()
      .optional()
      .describe("The zone comes from the submitting client, or from the run's schedule or parent."),
  }),
  'run.started': event('A worker claimed the run for the first time.', claim),
  'run.claimed': event('A worker claimed the run again.', claim),
  'run.released': event('A worker handed the run back.', { runId: id, epoch: z.int() }),
  'run.steered': event(
    'The agent reads the messages that have joined the run, before its next step.',
    { runId: id },
  ),
  'run.delayed': event("The model's provider has a rate limit, so the request is repeated later.", {
    runId: id,
    until: instant,
  }),
  'run.offered': event('The next step waits for an outside agent.', {
    runId: id,
    agent: z.string(),
    deadline: instant,
  }),
  'run.charged': event('The run was charged with what its child run has used.', {
    ...call,
    ...Effort.shape,
  }),
  'run.suspended': event(
    'The run waits for an approval, an answer, a device or a child run.',
    Suspended,
  ),
  'run.resumed': event('The wait is over, and the run is queued again.', {
    runId: id,
    after: z.enum(Suspended.options.map(({ shape }) => shape.kind.value)),
  }),
  'run.cancelled': event('The run was cancelled.', { runId: id, reason: CancelReason }),
};
