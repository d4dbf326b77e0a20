import type {
  DelegationTerms,
  DelegationView,
  DeliveryView,
  DeviceView,
  NotificationView,
  PairingView,
  PushView,
  RevocationPreview,
  Scope,
  ToolView,
} from '#libs/contracts';
import { AT, A_DAY_LATER, IDS } from './ids';

export const SCOPES: Scope[] = ['session.read', 'session.write', 'run.read', 'run.write'];
export const TOOL_SCOPES: Scope[] = ['workspace.read', 'workspace.write'];

export const KEY_TOKEN = `tlk_${IDS.principals}_${IDS.keys}_…`;
export const DEVICE_TOKEN = `tld_${IDS.principals}_${IDS.devices}_…`;
export const PUBLIC_KEY = 'q7Rk2mXw9LpA4vTz8NcB1yHd6JfS3gUe0WiO5aKrM-E';

export const LENT_TOOL: ToolView = {
  name: 'write_file',
  description: 'Writes a text file in the shared folder.',
  inputSchema: {
    type: 'object',
    properties: { path: { type: 'string' }, content: { type: 'string' } },
  },
  effect: 'write',
};

export const DEVICE: DeviceView = {
  id: IDS.devices,
  name: 'laptop',
  slug: 'laptop',
  kind: 'laptop',
  enrolledBy: IDS.keys,
  enrolledAt: AT,
  status: 'active',
  manager: false,
  shared: false,
  roles: [],
  presence: 'online',
  onlineSince: AT,
  lastSeenAt: AT,
  scopes: TOOL_SCOPES,
  capabilities: [LENT_TOOL],
};

export const NOTHING_ISSUED: RevocationPreview = { items: [], mayKeep: true };

export const PUSH: PushView = { transport: 'ntfy', issuedBy: IDS.keys, mutedKinds: [] };
export const NO_PUSH: PushView = { transport: null, mutedKinds: [] };
export const PUSH_URL = 'https://ntfy.example.com/a-topic-that-nobody-can-guess';

export const TERMS: DelegationTerms = {
  enabled: true,
  agent: 'default',
  ttlSeconds: 86_400,
  approvals: true,
  issuedBy: IDS.keys,
  expiresAt: null,
};

export const DELEGATION: DelegationView = {
  version: 1,
  principalId: IDS.principals,
  deviceId: IDS.devices,
  slug: 'laptop',
  publicKey: PUBLIC_KEY,
  scopes: TOOL_SCOPES,
  agent: {
    name: 'default',
    version: 1,
    tools: ['*'],
    clearance: null,
    mode: 'ask',
    limits: { steps: 50, toolCalls: 256 },
  },
  policy: { modes: ['ask', 'auto', 'bypass'], rules: [] },
  approvalTtlSeconds: 86_400,
  callTimeoutSeconds: 300,
  issuedAt: AT,
  expiresAt: A_DAY_LATER,
  key: 'Zp4Hs8Vb1nQe6TyL0cXm3KdR9wGa7JuF2oNi5BtCx_A',
  signature: 'mE3v…',
};

export const NOTIFICATION: NotificationView = {
  id: '2a7f05c9e1b8643d7f20c5ae',
  kind: 'approval',
  title: 'Approval needed',
  link: `http://127.0.0.1:4180/#/approvals/${IDS.approvals}`,
  sessionId: IDS.sessions,
  runId: IDS.runs,
  approvalId: IDS.approvals,
  questionId: null,
  at: AT,
};

export const DELIVERY: DeliveryView = {
  notificationId: NOTIFICATION.id,
  kind: 'approval',
  pairingId: null,
  status: 'delivered',
  attempts: 1,
  detail: null,
  retryAt: null,
  at: AT,
};

export const PAIRING: PairingView = {
  id: IDS.pairings,
  deviceId: IDS.surface,
  sender: { id: '581204937', name: null },
  scopes: SCOPES,
  guest: false,
  status: 'active',
  issuedBy: IDS.keys,
  pairedAt: AT,
};
