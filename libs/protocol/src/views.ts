// What the routes answer. The types and the OpenAPI document both come from these schemas.
import { z } from 'zod';
import {
  APPROVAL_STATUSES,
  CREDENTIAL_KINDS,
  DECISIONS,
  DEVICE_KINDS,
  EFFECTS,
  LAYERS,
  MODES,
  OFFLINE_CHOICES,
  OUTCOMES,
  ROLES,
  RUN_STATUSES,
  SCOPES,
  TRUSTS,
  VERDICTS,
} from './vocabulary';

export const viewNames = z.registry<{ id: string }>();

function view<Shape extends z.ZodRawShape>(id: string, shape: Shape): z.ZodObject<Shape> {
  const schema = z.object(shape);
  viewNames.add(schema, { id });
  return schema;
}

const id = z.string();
const instant = z.string().meta({ format: 'date-time' });
const scopes = z.array(z.enum(SCOPES)).readonly();
const roles = z.array(z.enum(ROLES)).readonly();
const trust = z.enum(TRUSTS);
const status = z.enum(['active', 'revoked']);
const secret = z.string().describe('Shown once.');

export function listOf(item: z.ZodType): z.ZodType {
  const name = viewNames.get(item)?.id ?? '';
  return view(`${name}List`, { items: z.array(item), nextCursor: z.string().nullable() });
}

export const Problem = view('Problem', {
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
  requestId: id,
});
export type Problem = z.infer<typeof Problem>;

export const Health = view('Health', { status: z.literal('ok') });
export type Health = z.infer<typeof Health>;

export const Origin = view('Origin', { kind: z.string(), id });
export type Origin = z.infer<typeof Origin>;

export const Me = view('Me', {
  principalId: id,
  deviceId: id.optional(),
  keyId: id.optional(),
  roles,
  manager: z.boolean(),
  scopes,
});
export type Me = z.infer<typeof Me>;

export const Issued = view('Issued', { id, token: secret });
export type Issued = z.infer<typeof Issued>;

export const Granted = view('Granted', { id, scopes });
export type Granted = z.infer<typeof Granted>;

export const Revoked = view('Revoked', { id, status: z.literal('revoked') });
export type Revoked = z.infer<typeof Revoked>;

export const KeyView = view('Key', {
  id,
  principalId: id,
  name: z.string(),
  roles,
  status,
  createdAt: instant,
});
export type KeyView = z.infer<typeof KeyView>;

export const ScopesView = view('Scopes', {
  id,
  principalId: id,
  kind: z.enum(CREDENTIAL_KINDS),
  status,
  granted: scopes,
  effective: scopes,
});
export type ScopesView = z.infer<typeof ScopesView>;

export const ToolView = view('Tool', {
  name: z.string(),
  description: z.string(),
  inputSchema: z.record(z.string(), z.unknown()),
  effect: z.enum(EFFECTS),
  idempotent: z.boolean().optional(),
  timeoutMs: z.int().optional(),
  deviceId: id.nullable().optional(),
});
export type ToolView = z.infer<typeof ToolView>;

export const IssuedDevice = view('IssuedDevice', { id, slug: z.string(), token: secret });
export type IssuedDevice = z.infer<typeof IssuedDevice>;

export const EnrollmentView = view('Enrollment', {
  code: secret,
  url: z.string(),
  expiresAt: instant,
});
export type EnrollmentView = z.infer<typeof EnrollmentView>;

export const DeviceView = view('Device', {
  id,
  name: z.string(),
  slug: z.string(),
  kind: z.enum(DEVICE_KINDS),
  enrolledBy: id.describe('The key or device that enrolled it.'),
  enrolledAt: instant,
  status,
  manager: z.boolean(),
  roles,
  presence: z.enum(['online', 'offline']),
  onlineSince: instant.nullable(),
  lastSeenAt: instant.nullable(),
  scopes: scopes.describe('As granted. `GET /v1/scopes` also has what is effective.'),
  capabilities: z.array(ToolView).readonly().describe('The tools that it last registered.'),
});
export type DeviceView = z.infer<typeof DeviceView>;

const sessionSettings = {
  id,
  title: z.string().nullable(),
  agent: z.string(),
  agentVersion: z.int(),
  mode: z.enum(MODES),
  onDeviceOffline: z.enum(OFFLINE_CHOICES),
};

export const OpenedSession = view('OpenedSession', {
  ...sessionSettings,
  tools: z.array(ToolView).readonly(),
});
export type OpenedSession = z.infer<typeof OpenedSession>;

const sessionState = {
  ...sessionSettings,
  activeRunId: id.nullable(),
  tainted: z.boolean(),
  taint: z
    .object({ trust, sourceId: id.describe('The message or call that brought it in.') })
    .nullable(),
  openedAt: instant,
  lastActivityAt: instant,
  revision: z.int().describe('Of the last event: follow the stream after it.'),
};

export const SessionView = view('Session', sessionState);
export type SessionView = z.infer<typeof SessionView>;

const pin = {
  tools: z.array(ToolView).readonly(),
  unseenDevices: z
    .array(z.object({ id, slug: z.string(), tools: z.array(z.string()) }))
    .describe("Attached devices with new or changed tools, which the caller's refresh would pin."),
};

export const Pin = view('Pin', pin);
export type Pin = z.infer<typeof Pin>;

export const SessionDetail = view('SessionDetail', { ...sessionState, ...pin });
export type SessionDetail = z.infer<typeof SessionDetail>;

const verdict = z.enum(VERDICTS);
const layer = z.enum(LAYERS);

export const Judgement = view('Judgement', {
  verdict,
  layer: layer.nullable().describe('The first that denies, or else the first that asks.'),
  layers: z.array(z.object({ layer, verdict, reason: z.string().nullable() })),
  effect: z.enum(EFFECTS).describe('After the policy has reclassified the tool.'),
  mode: z.enum(MODES).describe('That the call was judged in.'),
  policyVersion: z.string(),
});
export type Judgement = z.infer<typeof Judgement>;

export const RunAccepted = view('RunAccepted', { runId: id });
export type RunAccepted = z.infer<typeof RunAccepted>;

export const MessageView = view('Message', {
  id,
  role: z.enum(['user', 'assistant']),
  content: z.string(),
  trust,
  origin: Origin,
  runId: id,
  at: instant,
});
export type MessageView = z.infer<typeof MessageView>;

export const CallView = view('Call', {
  id,
  tool: z.string(),
  arguments: z.unknown(),
  outcome: z.enum(OUTCOMES).nullable(),
  code: z.string().nullable(),
  output: z.unknown(),
  error: z.string().nullable(),
  trust: trust.nullable(),
});
export type CallView = z.infer<typeof CallView>;

export const RunView = view('Run', {
  id,
  sessionId: id,
  status: z.enum(RUN_STATUSES),
  suspension: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('APPROVAL'), callId: id, approvalId: id }),
      z.object({ kind: z.literal('USER'), callId: id, questionId: id, question: z.string() }),
      z.object({ kind: z.literal('HAND_OFF'), callId: id, deviceId: id, deadline: instant }),
    ])
    .nullable(),
  scopes: scopes.describe('The stamp: the most that the run can ever do.'),
  origin: Origin,
  failure: z.object({ code: z.string(), detail: z.string() }).nullable(),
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
  arguments: z.unknown(),
  argumentsDigest: z.string(),
  status: z.enum(APPROVAL_STATUSES),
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
