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

export const NAME_KINDS = [
  'principal',
  'key',
  'device',
  'pairing',
  'session',
  'memory',
  'schedule',
  'artifact',
] as const;
export type NameKind = (typeof NAME_KINDS)[number];

export const Name = view('Name', {
  kind: z.enum(NAME_KINDS),
  id,
  name: z.string().describe('A session has its title, and a note the beginning of its text.'),
  revoked: z.boolean().describe('This is true for a key, a device or a pairing that has ended.'),
});
export type Name = z.infer<typeof Name>;

const party = view('Party', {
  kind: z.string(),
  id,
  name: z.string().nullable().describe('This is null if the thing has no name, or was erased.'),
});
export type Party = z.infer<typeof party>;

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

export const FoundCall = view('FoundCall', {
  callId: id,
  runId: id,
  place: party.describe(
    'The call was made in this session. Offline work has the kind `trail`, and is as its device reported it.',
  ),
  erased: z.boolean().describe('If true, only what the tombstone of its session keeps is shown.'),
  tool: z
    .string()
    .nullable()
    .describe("This is null if what the agent wrote cannot be a tool's name."),
  excerpt: z
    .string()
    .nullable()
    .describe('This shows the beginning of each argument, on one line.'),
  proposedAt: instant,
  askedBy: party.nullable().describe('The run acted in the name of this key, device or pairing.'),
  approval: z
    .object({ status: z.enum(APPROVAL_STATUSES), by: party.nullable() })
    .nullable()
    .describe("This is the call's latest approval."),
  device: party.nullable().describe('An approval or a dispatch named this device for the call.'),
  outcome: z.enum(OUTCOMES).nullable(),
});
export type FoundCall = z.infer<typeof FoundCall>;

export const ImpactEntry = view('ImpactEntry', {
  kind: z.enum(['issued', 'asked', 'approved', 'changed', 'memory', 'schedule']),
  type: z.string().describe('This is the type of the event.'),
  stream: z.string(),
  revision: z.int(),
  at: instant,
  by: party.describe('This is the device, something that came of it, or an agent in its run.'),
  subject: party.nullable().describe('The event made this, changed it, or stands in it.'),
  stillValid: z
    .boolean()
    .describe('If true, the subject is an issued key, device or pairing that was not revoked.'),
  detail: z
    .string()
    .nullable()
    .describe(
      'This is the beginning of a text, a decision, or the settings that were changed or granted.',
    ),
  call: FoundCall.nullable().describe('This call was approved or denied, or wrote the event.'),
});
export type ImpactEntry = z.infer<typeof ImpactEntry>;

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
