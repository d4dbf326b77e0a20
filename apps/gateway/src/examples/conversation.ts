import type {
  AgentView,
  ApprovalView,
  ClaimView,
  EnvelopeView,
  ForkView,
  HistoryEntry,
  Judgement,
  OpenedSession,
  RunSummary,
  RunView,
  SessionView,
  ToolView,
} from '#libs/contracts';
import { LENT_TOOL, SCOPES, TOOL_SCOPES } from './devices';
import { AT, A_DAY_LATER, BY_KEY, DIGEST, IDS, REQUEST_ID } from './ids';

export const MESSAGE_ID = '19b8e6d2c05f4a73e8d1b40c';

export const TOOL: ToolView = {
  ...LENT_TOOL,
  name: 'device.laptop.write_file',
  idempotent: false,
  deviceId: IDS.devices,
};
export const CALL = { tool: TOOL.name, arguments: { path: 'hello.txt', content: 'Hello' } };
export const CALL_LINE = `/call ${CALL.tool} ${JSON.stringify(CALL.arguments)}`;

const published = { version: 1, publishedAt: AT };
export const AGENT: AgentView = {
  name: 'default',
  ...published,
  engine: 'model',
  model: 'compatible/llama3.2',
};
export const OWN_AGENT: AgentView = { name: 'notes', ...published, engine: 'worker' };

const settings = {
  id: IDS.sessions,
  title: 'Notes',
  agent: 'direct',
  agentVersion: 1,
  mode: 'ask',
  onDeviceOffline: 'wait',
} as const;

export const OPENED_SESSION: OpenedSession = { ...settings, tools: [TOOL] };

export const SESSION: SessionView = {
  ...settings,
  parentRunId: null,
  familyId: IDS.sessions,
  forkedFrom: null,
  archived: false,
  shared: false,
  via: null,
  activeRunId: IDS.runs,
  tainted: false,
  taint: null,
  openedAt: AT,
  lastActivityAt: AT,
  lastMessageAt: AT,
  revision: 7,
};

export const FORK: ForkView = {
  ...SESSION,
  id: '4a90c7e2d15b83f6a0e9d274',
  forkedFrom: { sessionId: IDS.sessions, revision: 0 },
  activeRunId: null,
  revision: 0,
  attachments: [],
};

export const ACCEPTED = { runId: IDS.runs };

const run = {
  id: IDS.runs,
  sessionId: IDS.sessions,
  revision: 1,
  parentRunId: null,
  status: 'WAITING_FOR_APPROVAL',
  origin: BY_KEY,
  failure: null,
} as const;

export const RUN_SUMMARY: RunSummary = {
  ...run,
  waitsFor: 'APPROVAL',
  queuedAt: AT,
  endedAt: null,
};

export const RUN: RunView = {
  ...run,
  suspension: { kind: 'APPROVAL', callId: IDS.calls, approvalId: IDS.approvals },
  scopes: [...SCOPES, ...TOOL_SCOPES],
  calls: [
    { id: IDS.calls, ...CALL, outcome: null, code: null, output: null, error: null, trust: null },
  ],
};

export const APPROVAL: ApprovalView = {
  id: IDS.approvals,
  sessionId: IDS.sessions,
  runId: IDS.runs,
  callId: IDS.calls,
  ...CALL,
  deviceId: IDS.devices,
  deviceAsleep: false,
  argumentsDigest: DIGEST,
  status: 'pending',
  tainted: false,
  requestedBy: BY_KEY,
  requestedAt: AT,
  expiresAt: A_DAY_LATER,
  resolvedBy: null,
  resolvedAt: null,
  reason: null,
  callStatus: null,
  callError: null,
};

export const MESSAGE = { role: 'user', content: CALL_LINE, trust: 'USER', origin: BY_KEY } as const;

export const MESSAGE_ADDED: EnvelopeView = {
  id: '01b95e2a-6f00-7c3d-9a41-5d08e7b2c6f3',
  stream: IDS.streams,
  revision: 1,
  position: '00000000000000000042',
  type: 'message.added',
  schemaVersion: 1,
  at: AT,
  principalId: IDS.principals,
  actor: BY_KEY,
  correlationId: REQUEST_ID,
  causationId: null,
  data: { runId: IDS.runs, messageId: MESSAGE_ID, ...MESSAGE },
  prevHash: DIGEST,
  hash: 'e07b53c8a1f94d26'.repeat(4),
};

export const GREETING = { id: 'message-1', role: 'user', content: 'Hello' };

export const JUDGEMENT: Judgement = {
  verdict: 'ask',
  layer: 'mode',
  layers: [
    { layer: 'scope', verdict: 'allow', reason: null },
    { layer: 'clearance', verdict: 'allow', reason: null },
    { layer: 'policy', verdict: 'allow', reason: null },
    {
      layer: 'mode',
      verdict: 'ask',
      reason: 'In the mode ask, a call that writes needs approval.',
    },
    { layer: 'posture', verdict: 'allow', reason: null },
  ],
  effect: 'write',
  mode: 'ask',
  policyVersion: DIGEST.slice(0, 16),
};

const request = { content: 'Note that the rent is due.', trust: 'USER' } as const;

export const CLAIM: ClaimView = {
  id: IDS.claims,
  runId: IDS.runs,
  sessionId: IDS.sessions,
  principalId: IDS.principals,
  leaseSeconds: 15,
  agent: OWN_AGENT,
  tools: [TOOL],
  message: request,
  calls: [],
};

export const HISTORY_ENTRY: HistoryEntry = {
  id: MESSAGE_ID,
  revision: 1,
  runId: IDS.runs,
  role: 'user',
  ...request,
  calls: [],
};
