import {
  stricterMode,
  type AgentRef,
  type CallResult,
  type Lineage,
  type Origin,
  type SessionEvent,
} from '#libs/contracts';
import { effortLeft, effortOf, isFinished, openCall, requestersOf, type Run } from '../runs/run';
import { isShared, type AgentProfile, type Session } from '../runs/session';
import { mayQuoteSearch } from '../transcript/direct';
import { coreResult, success } from '../transcript/results';
import { trustOfAgentIn } from '../transcript/transcript';
import { settleCall } from './calls';
import { taintBy } from './taint';

interface ChildRequest {
  readonly parent: { readonly session: Session; readonly run: Run; readonly profile: AgentProfile };
  readonly sessionId: string;
  readonly runId: string;
  readonly agent: AgentRef;
  readonly profile: AgentProfile;
  readonly task: string;
  readonly messageId: string;
}

/** A child's session and its only run begin in one append, and inherit the parent's limits. */
export function startChild(revision: number, request: ChildRequest): SessionEvent[] {
  if (revision > 0) return [];
  const { parent, sessionId, runId, agent, profile, task: content, messageId } = request;
  const { principalId, onDeviceOffline, toolSetId, sharedDeviceId } = parent.session;
  const { submitter, stamp: scopes, id: parentRunId, timeZone } = parent.run;
  const origin: Origin = { kind: 'agent', id: parent.session.agent.name };
  const trust = trustOfAgentIn(parent.session);
  const mode = stricterMode(parent.session.mode, profile.mode ?? parent.session.mode);
  const settings = {
    principalId,
    agent,
    mode,
    onDeviceOffline,
    toolSetId,
    origin,
    parentRunId,
    ...(isShared(parent.session) && { shared: true as const }),
    ...(sharedDeviceId && { sharedDeviceId }),
  };
  const lineage = lineageOf(request);
  return [
    { type: 'session.opened', data: { sessionId, ...settings, title: null, requestDigest: null } },
    { type: 'message.added', data: { runId, messageId, role: 'user', content, trust, origin } },
    ...taintBy({ tainted: false }, { trust, sourceId: messageId }),
    {
      type: 'run.queued',
      data: { runId, submitter, scopes, idempotency: null, lineage, timeZone },
    },
  ];
}

function lineageOf({ parent: { run, profile }, agent }: ChildRequest): Lineage {
  const tools = profile.delegates.includes(agent.name) ? ['*'] : profile.tools;
  const { steps, toolCalls } = effortLeft(run, profile.limits);
  return {
    parentRunId: run.id,
    requesters: requestersOf(run),
    permits: [...(run.lineage?.permits ?? []), { tools, clearance: profile.clearance }],
    // The parent keeps a step in which to read the answer.
    allowance: { steps: Math.max(0, steps - 1), toolCalls },
  };
}

/** Ends the call that started the child run, and charges the parent with what the child used. */
export function collectChild(
  session: Session,
  run: Run,
  child: { readonly run: Run; readonly events: readonly SessionEvent[] } | undefined,
): SessionEvent[] {
  if (run.suspension?.kind !== 'CHILD_RUN' || (child && !isFinished(child.run))) return [];
  const { callId } = run.suspension;
  const call = openCall(run, callId);
  if (!call) return [];
  const charge: SessionEvent[] = child
    ? [{ type: 'run.charged', data: { runId: run.id, callId, ...effortOf(child.run) } }]
    : [];
  return [...charge, ...settleCall(session, run, call, resultOfChild(child?.events ?? []))];
}

/** The words of another agent are untrusted, as a tool's output is. */
function resultOfChild(events: readonly SessionEvent[]): CallResult {
  const trust = 'EXTERNAL_UNTRUSTED';
  const [reply, ending] = [events.findLast(({ type }) => type === 'message.added'), events.at(-1)];
  if (ending?.type === 'run.completed' && reply?.type === 'message.added')
    return reply.data.content.trim() === ''
      ? coreResult('failed', 'delegate.failed', 'The child run ended without an answer.')
      : {
          ...success({ answer: reply.data.content }, trust),
          ...quotesIn(reply.data.content, events),
        };
  if (ending?.type !== 'run.failed')
    return coreResult('cancelled', 'delegate.cancelled', 'The child run was cancelled.');
  const error = `The child run failed (${ending.data.code}): ${ending.data.detail}`;
  return { outcome: 'failed', code: 'delegate.failed', output: null, error, trust };
}

/** An answer that quotes the child's searches names what they found, as those searches did. */
function quotesIn(answer: string, events: readonly SessionEvent[]): Partial<CallResult> {
  if (!mayQuoteSearch(answer)) return {};
  const results = events.flatMap(({ type, data }) => (type === 'tool.settled' ? data : []));
  const memoryIds = [...new Set(results.flatMap((it) => it.memoryIds ?? []))];
  const sessionIds = [...new Set(results.flatMap((it) => it.sessionIds ?? []))];
  return {
    ...(memoryIds.length > 0 && { memoryIds }),
    ...(sessionIds.length > 0 && { sessionIds }),
  };
}
