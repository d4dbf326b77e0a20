import { shortened, type ImpactEntry, type Origin } from '#libs/contracts';
import type { Envelope } from '#libs/eventing';
import { isJsonObject, type Json, type JsonObject } from '#libs/platform/json';

const DETAIL_LENGTH = 200;

/** An action is an event as an impact report shows it. Its names are filled in later. */
export interface Action extends Pick<ImpactEntry, 'kind' | 'detail'> {
  readonly event: Omit<Envelope, 'data'>;
  readonly by: Origin;
  readonly subject: Origin | null;
  readonly callId: string | null;
}

const KINDS: Readonly<Partial<Record<string, ImpactEntry['kind']>>> = {
  'device.registered': 'issued',
  'device.push_set': 'issued',
  'device.delegation_enabled': 'issued',
  'enrollment.issued': 'issued',
  'pairing_code.issued': 'issued',
  'principal.key_issued': 'issued',
  'sender.paired': 'issued',
  'message.added': 'asked',
  'question.answered': 'asked',
  'approval.resolved': 'approved',
  'memory.stored': 'memory',
  'schedule.created': 'schedule',
};

/**
 * These events only accompany an action, or belong to a call, which the report lists apart. Every
 * other type counts as a change, so that a new one is never missed.
 */
const INCIDENTAL = [
  /^(chat|notification|tool|toolset|usage)\./,
  /^run\.(?!cancelled$)/,
  /^session\.(opened|tainted|compacted)$/,
  /^device\.(attached|detached|delegation_issued)$/,
  /^(approval\.requested|question\.asked|principal\.slug_claimed|trail\.entry_received)$/,
  /^(enrollment|pairing_code)\.redeemed$/,
];

/** These fields say what an event changed or granted. */
const SETTINGS = [
  ...['title', 'mode', 'onDeviceOffline', 'archived', 'budget', 'definition', 'transport', 'kinds'],
  ...['approvals', 'guest', 'manager', 'roles', 'scopes'],
];

export function actionOf({ data: stored, ...event }: Envelope): Action | undefined {
  const { type, actor, causationId } = event;
  const data = isJsonObject(stored) ? stored : {};
  // A cancellation ends approvals and stores the agent's reply, and a fork copies others' messages.
  const isNobodys = data.by === null || data.role === 'assistant' || 'inherited' in data;
  if (!actor || isNobodys || INCIDENTAL.some((pattern) => pattern.test(type))) return undefined;
  const kind = KINDS[type] ?? 'changed';
  const approved = kind === 'approved' && typeof data.callId === 'string' ? data.callId : null;
  return {
    event,
    kind,
    by: actor,
    subject: subjectOf(event.stream, data),
    detail: detailOf(data),
    callId: actor.kind === 'agent' ? causationId : approved,
  };
}

function subjectOf(stream: string, { keyId, pairingId }: JsonObject): Origin | null {
  if (typeof keyId === 'string') return { kind: 'key', id: keyId };
  if (typeof pairingId === 'string') return { kind: 'pairing', id: pairingId };
  const [, kind = '', id = ''] = /^([^-]+)-(.*)$/.exec(stream) ?? [];
  // The stream of a code is named by a hash, which tells a reader nothing.
  return kind === 'enrollment' || kind === 'pairing_code' ? null : { kind, id };
}

function detailOf(data: JsonObject): string | null {
  const text = [data.content, data.prompt, data.text, data.status].find(
    (it) => typeof it === 'string',
  );
  if (text !== undefined) return shortened(text, DETAIL_LENGTH);
  // An enrolment code has no subject, so only its request can name the device that it lets in.
  const [fields, names] = isJsonObject(data.request)
    ? [data.request, ['name', ...SETTINGS]]
    : [data, SETTINGS];
  const settings = names.flatMap((name) => {
    const value = fields[name];
    return value === undefined ? [] : `${name}: ${textOf(value)}`;
  });
  return settings.join('; ') || null;
}

function textOf(value: Json): string {
  if (Array.isArray(value)) return value.map(textOf).join(', ') || 'none';
  return shortened(typeof value === 'string' ? value : JSON.stringify(value), DETAIL_LENGTH);
}
