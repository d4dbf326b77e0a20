import type { CallRecord, Explanation, Origin, SessionEvent } from '#libs/contracts';
import type { Recorded } from '#libs/eventing';
import { addressOf } from '#libs/sessions';
import { requesterIdsIn } from './requesters';

/** What a session's stream records about one call. The names of its parties are filled in later. */
export type CallHistory = Omit<Explanation, 'principalId'>;

interface PastCall {
  readonly history: CallHistory;
  readonly requesterIds: readonly string[];
}

type Request = CallHistory['asked'];

const unnamed = ({ kind, id }: Origin): Request['by'] => ({ kind, id, name: null });
const deviceParty = (id: string | null): Request['by'] | null =>
  id === null ? null : unnamed({ kind: 'device', id });

/** Yields each call of a session once it has its outcome. Calls without an outcome come last. */
export async function* pastCallsIn(
  events: AsyncIterable<Recorded<SessionEvent>>,
): AsyncIterable<PastCall> {
  const open = new Map<string, PastCall>();
  let requesterIds: readonly string[] = [];
  let asked: Request = {
    agent: null,
    tainted: false,
    by: unnamed({ kind: '', id: '' }),
    trust: 'USER',
    message: null,
    parentRunId: null,
  };
  for await (const event of events) {
    const { type, data, at } = event;
    if (type === 'session.opened') asked = { ...asked, agent: data.agent.name };
    if (type === 'session.tainted') asked = { ...asked, tainted: true };
    if (type === 'message.added' && data.role === 'user' && data.runId !== null && !data.steeredBy)
      asked = { ...asked, trust: data.trust, message: data.content };
    if (type === 'run.queued') {
      const parentRunId = data.lineage?.parentRunId ?? null;
      asked = { ...asked, by: unnamed(data.submitter), parentRunId };
      requesterIds = [];
    }
    requesterIds = [...new Set([...requesterIds, ...requesterIdsIn(event)])];
    if (type === 'tool.proposed') {
      const { callId, tool, argumentsDigest } = data;
      const call = { tool, arguments: data.arguments, argumentsDigest, proposedAt: at, asked };
      open.set(callId, { history: { ...blank(callId), ...call }, requesterIds });
    }
    const past = 'callId' in data ? open.get(data.callId) : undefined;
    if (past) Object.assign(past.history, changesTo(past.history, event));
    if (past?.history.result && open.delete(past.history.callId)) yield past;
  }
  yield* open.values();
}

function blank(
  callId: string,
): Omit<CallHistory, 'tool' | 'argumentsDigest' | 'proposedAt' | 'asked'> {
  const { runId, sessionId } = addressOf('call', callId);
  return {
    callId,
    runId,
    sessionId,
    erased: false,
    arguments: null,
    deviceId: null,
    verdicts: [],
    approvals: [],
    grants: [],
    dispatches: [],
    result: null,
  };
}

function changesTo(
  { verdicts, approvals, dispatches }: CallHistory,
  { type, data, at }: Recorded<SessionEvent>,
): Partial<CallHistory> {
  const [earlier, latest] = [approvals.slice(0, -1), approvals.at(-1)];
  switch (type) {
    case 'tool.judged': {
      const { verdict, layer, layers, policyVersion } = data;
      return { verdicts: [...verdicts, { verdict, layer, layers, policyVersion, at }] };
    }
    case 'approval.requested':
      return {
        deviceId: data.deviceId,
        approvals: [...approvals, { status: 'pending', by: null, at, reason: null }],
      };
    case 'approval.resolved': {
      const { status, by, reason } = data;
      return { approvals: [...earlier, { status, by: by && unnamed(by), at, reason }] };
    }
    case 'approval.voided':
      return latest ? { approvals: [...earlier, { ...latest, status: 'void' }] } : {};
    case 'tool.authorized':
      return { grants: data.grants };
    case 'tool.dispatched': {
      const deviceId = data.device?.id ?? null;
      return { deviceId, dispatches: [...dispatches, { to: deviceParty(deviceId), at }] };
    }
    case 'tool.settled': {
      const { outcome, code, output, error, trust } = data;
      return { result: { outcome, code, output, error, trust, at } };
    }
    default:
      return {};
  }
}

export function recordOf({ history, requesterIds }: PastCall): CallRecord {
  const { callId, argumentsDigest, proposedAt, asked, result } = history;
  const [judged, approval] = [history.verdicts.at(-1), history.approvals.at(-1)];
  const withoutName = ({ kind, id }: Origin): Origin => ({ kind, id });
  const others = requesterIds.filter((id) => id !== asked.by.id);
  return {
    callId,
    tool: judged || result?.code === 'tool.invalid_arguments' ? history.tool : null,
    argumentsDigest,
    proposedAt,
    ...(result?.at && { settledAt: result.at }),
    askedBy: withoutName(asked.by),
    ...(others.length > 0 && { alsoAskedBy: others }),
    trust: asked.trust,
    verdict: judged
      ? { verdict: judged.verdict, layer: judged.layer, policyVersion: judged.policyVersion }
      : null,
    approval: approval
      ? { status: approval.status, by: approval.by && withoutName(approval.by) }
      : null,
    deviceId: history.deviceId,
    wasDispatched: history.dispatches.length > 0,
    outcome: result?.outcome ?? null,
    code: result?.code ?? null,
  };
}

/** Rebuilds as much of an erased call's history as its record in the tombstone has kept. */
export function historyOf(record: CallRecord): CallHistory {
  const { callId, tool, argumentsDigest, proposedAt, trust, deviceId } = record;
  const { verdict, approval, outcome, code, settledAt = null } = record;
  const erasedRequest = { message: null, agent: null, parentRunId: null, tainted: null };
  return {
    ...blank(callId),
    erased: true,
    deviceId,
    tool,
    argumentsDigest,
    proposedAt,
    asked: { by: unnamed(record.askedBy), trust, ...erasedRequest },
    verdicts: verdict ? [{ ...verdict, layers: [], at: null }] : [],
    approvals: approval
      ? [{ ...approval, by: approval.by && unnamed(approval.by), at: null, reason: null }]
      : [],
    dispatches: record.wasDispatched ? [{ to: deviceParty(deviceId), at: null }] : [],
    result: outcome && { outcome, code, output: null, error: null, trust: null, at: settledAt },
  };
}
