export const ROLES = ['owner', 'admin', 'auditor', 'worker'] as const;
export type Role = (typeof ROLES)[number];

export const CREDENTIAL_KINDS = ['key', 'device'] as const;

/** Any other kind of device is the name of a chat channel. Such a device offers no tools. */
export const MACHINE_KINDS: readonly string[] = ['mobile', 'laptop', 'desktop', 'web', 'cli'];

export const EFFECTS = ['read', 'write', 'execute', 'network'] as const;
export type Effect = (typeof EFFECTS)[number];

/** These are the gate's layers, in the order in which a denial is reported. */
export const LAYERS = ['scope', 'clearance', 'policy', 'mode', 'posture'] as const;
export type Layer = (typeof LAYERS)[number];

export const VERDICTS = ['allow', 'ask', 'deny'] as const;

/** The modes are ordered from the strictest to the most lenient. */
export const MODES = ['ask', 'auto', 'bypass'] as const;
export type Mode = (typeof MODES)[number];

export const WHEN_BUSY = ['reject', 'steer'] as const;
export type WhenBusy = (typeof WHEN_BUSY)[number];

export const OFFLINE_CHOICES = ['fail', 'wait'] as const;
export type OfflineChoice = (typeof OFFLINE_CHOICES)[number];

/** A client may put these labels on what it sends. None is above `USER`, which is its own. */
export const SENDER_TRUSTS = ['USER', 'GUEST', 'EXTERNAL_UNTRUSTED'] as const;
export const TRUSTS = [...SENDER_TRUSTS, 'INTERNAL_TOOL'] as const;
export type Trust = (typeof TRUSTS)[number];

export const RUN_STATUSES = [
  'QUEUED',
  'RUNNING',
  'WAITING_FOR_APPROVAL',
  'WAITING_FOR_USER',
  'COMPLETED',
  'FAILED',
  'CANCELLED',
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export const SUSPENSION_KINDS = ['APPROVAL', 'USER', 'HAND_OFF', 'CHILD_RUN'] as const;

/** A list begins with one of these. */
export const ORDERS = ['newest', 'oldest'] as const;
export type Order = (typeof ORDERS)[number];

export const OUTCOMES = [
  'succeeded',
  'failed',
  'denied',
  'unavailable',
  'uncertain',
  'cancelled',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const DECISIONS = ['approve', 'deny'] as const;
export type ApprovalDecision = (typeof DECISIONS)[number];

export const APPROVAL_STATUSES = [
  'pending',
  'approved',
  'denied',
  'expired',
  'cancelled',
  'void',
] as const;
export type ApprovalStatus = (typeof APPROVAL_STATUSES)[number];

/** An agent's steps come from the message alone, from a model, or from a program outside the core. */
export const ENGINES = ['direct', 'model', 'worker'] as const;

/** Each code is a reason why the model was not given something. */
export const WARNING_CODES = [
  'no_tools',
  'no_images',
  'unreadable',
  'too_long',
  'not_summarised',
] as const;
export type WarningCode = (typeof WARNING_CODES)[number];

export const AGENT_NAME = /^[a-z0-9_-]{1,64}$/;

export const USAGE_DIMENSIONS = ['day', 'principal', 'agent', 'device', 'model'] as const;
export type UsageDimension = (typeof USAGE_DIMENSIONS)[number];

export const NOTICE_KINDS = [
  'approval',
  'question',
  'hand_off',
  'run_failed',
  'run_finished',
  'note',
  'schedule_paused',
  'schedule_skipped',
  'late_result',
] as const;
export type NoticeKind = (typeof NOTICE_KINDS)[number];

export const PUSH_TRANSPORTS = ['webpush', 'ntfy', 'webhook', 'apns', 'fcm'] as const;
export type PushTransport = (typeof PUSH_TRANSPORTS)[number];

export function isChannel(kind: string): boolean {
  return !MACHINE_KINDS.includes(kind);
}

export function taints(trust: Trust): boolean {
  return trust === 'GUEST' || trust === 'EXTERNAL_UNTRUSTED';
}

/** Returns the label for content that combines content with all of these labels. */
export function trustOfAll(trusts: readonly Trust[]): Trust {
  return trusts.find(taints) ?? 'INTERNAL_TOOL';
}

export function stricterMode(one: Mode, other: Mode): Mode {
  return MODES.indexOf(one) < MODES.indexOf(other) ? one : other;
}
