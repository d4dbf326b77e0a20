import { z } from 'zod';
import { Reading } from '../events/authority';
import { APPROVAL_STATUSES, MODES, OUTCOMES, RUN_STATUSES } from '../vocabulary/enumerations';
import { Origin } from './identity';
import { CallView, Judgement } from './runs';
import { id, instant, list, roles, scopes, status, trust, view } from './view';

export const EnvelopeView = view('Envelope', {
  id,
  stream: z.string(),
  revision: z.int(),
  position: z.string(),
  type: z.string(),
  schemaVersion: z.int(),
  at: instant,
  principalId: id.nullable(),
  actor: Origin.nullable(),
  correlationId: id.nullable(),
  causationId: id.nullable(),
  data: z.unknown(),
  prevHash: z.string().nullable(),
  hash: z.string(),
});
export type EnvelopeView = z.infer<typeof EnvelopeView>;

export const SealStatus = view('SealStatus', {
  publicKey: z.string().describe('This key, in PEM form, signs the next seal.'),
  last: EnvelopeView.nullable(),
  unsealedStreams: z.int(),
});
export type SealStatus = z.infer<typeof SealStatus>;

const party = z.object({ kind: z.string(), id, name: z.string().nullable() });

export const Explanation = view('Explanation', {
  callId: id,
  runId: id,
  sessionId: id,
  principalId: id.nullable(),
  erased: z
    .boolean()
    .describe('If the session was erased, only what its tombstone keeps is shown.'),
  tool: z.string().nullable(),
  arguments: z.unknown(),
  argumentsDigest: z.string(),
  deviceId: id
    .nullable()
    .describe('The call was meant for this device, if an approval or a dispatch has named one.'),
  proposedAt: instant,
  asked: z.object({
    by: party.describe('This key or device sent the message.'),
    trust,
    message: z.string().nullable(),
    agent: z.string().nullable(),
    parentRunId: id.nullable(),
    tainted: z
      .boolean()
      .nullable()
      .describe('If true, the session held untrusted content when the call was proposed.'),
  }),
  verdicts: z.array(
    Judgement.pick({ verdict: true, layer: true, layers: true, policyVersion: true }).extend({
      at: instant.nullable(),
    }),
  ),
  approvals: z.array(
    z.object({
      status: z.enum(APPROVAL_STATUSES),
      by: party.nullable(),
      at: instant.nullable(),
      reason: z.string().nullable(),
    }),
  ),
  grants: list(Reading).describe('The last authorization read the grants at these revisions.'),
  dispatches: z.array(
    z.object({
      to: party.nullable().describe('This is null for the core.'),
      at: instant.nullable(),
    }),
  ),
  result: CallView.pick({ code: true, output: true, error: true, trust: true })
    .extend({ outcome: z.enum(OUTCOMES), at: instant.nullable() })
    .nullable(),
  lateResult: CallView.shape.lateResult,
});
export type Explanation = z.infer<typeof Explanation>;

const moment = {
  id,
  principalId: id.nullable(),
  revision: z.int().describe('The state includes the events up to this revision.'),
  at: instant,
};

export const PastDevice = view('PastDevice', {
  ...moment,
  name: z.string(),
  slug: z.string(),
  status,
  presence: z.enum(['online', 'offline']),
  manager: z.boolean(),
  roles,
  scopes: scopes.describe('The device was granted these scopes.'),
  effectiveScopes: scopes.describe("The device's principal also held these scopes at that moment."),
  tools: z.array(z.string()),
});
export type PastDevice = z.infer<typeof PastDevice>;

export const PastSession = view('PastSession', {
  ...moment,
  deleted: z.boolean().describe('Nothing else is known of a deleted session, at any moment.'),
  title: z.string().nullable().optional(),
  agent: z.string().optional(),
  agentVersion: z.int().optional(),
  mode: z.enum(MODES).optional(),
  tainted: z.boolean().optional(),
  tools: z.array(z.string()).optional(),
  messages: z.int().optional(),
  activeRun: z
    .object({
      id,
      status: z.enum(RUN_STATUSES),
      waitsFor: z.string().nullable(),
      scopes,
      openCalls: z.array(id),
      pendingApprovals: z.array(id),
    })
    .nullable()
    .optional(),
});
export type PastSession = z.infer<typeof PastSession>;

export const SelectionView = view('Selection', {
  streams: list(z.string()),
  principals: list(z.string()),
  key: z.string(),
  signature: z.string(),
});
export type SelectionView = z.infer<typeof SelectionView>;
