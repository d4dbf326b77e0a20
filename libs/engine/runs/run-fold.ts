import type { DataOf, SessionEvent } from '#libs/contracts';
import { statusWhile, type Approval, type Call, type Run } from './run';

export type StoredEvent = SessionEvent & { readonly revision: number; readonly at: string };

export function evolveRun(run: Run | null, event: StoredEvent): Run | null {
  if (event.type === 'run.queued') return queuedRun(event.data);
  return run && { ...run, ...changesTo(run, event) };
}

export function queuedRun(data: DataOf<SessionEvent, 'run.queued'>): Run {
  const { runId: id, submitter, scopes: stamp, lineage = null, scheduleId, timeZone } = data;
  return {
    id,
    status: 'QUEUED',
    submitter,
    stamp,
    lineage,
    ...(scheduleId && { scheduleId }),
    ...(timeZone && { timeZone }),
    offer: null,
    claim: null,
    takeovers: 0,
    steps: 0,
    suspension: null,
    charged: { steps: 0, toolCalls: 0 },
    calls: [],
    approvals: [],
    questions: [],
  };
}

const UNTOUCHED_CALL = {
  handOffDeadline: null,
  dispatch: null,
  confirmedOn: null,
  stranded: 'never',
  outcome: null,
} as const;

function changesTo(run: Run, event: StoredEvent): Partial<Run> {
  switch (event.type) {
    case 'run.started':
    case 'run.claimed':
      return {
        status: 'RUNNING',
        offer: null,
        claim: { epoch: event.data.epoch, nodeId: event.data.nodeId, at: event.at },
        takeovers: run.takeovers + (run.status === 'RUNNING' ? 1 : 0),
      };
    case 'run.released':
    case 'run.resumed':
      return { status: 'QUEUED', suspension: null };
    case 'message.added': {
      const sender = event.data.runId !== null && event.data.steeredBy;
      if (!sender) return {};
      const others = run.steerers?.filter(({ id }) => id !== sender.id) ?? [];
      return { hasUnread: true, steerers: [...others, sender] };
    }
    case 'run.steered':
      return { hasUnread: false };
    case 'run.recalled':
      return { hasRecalled: true };
    case 'run.offered': {
      const { agent, deadline } = event.data;
      return { status: 'QUEUED', offer: { agent, deadline } };
    }
    case 'run.charged': {
      const { steps, toolCalls } = run.charged;
      return {
        charged: { steps: steps + event.data.steps, toolCalls: toolCalls + event.data.toolCalls },
      };
    }
    case 'run.suspended': {
      const { runId: _, ...suspension } = event.data;
      const handOff = suspension.kind === 'HAND_OFF' && { handOffDeadline: suspension.deadline };
      const calls = handOff ? amend(run.calls, suspension.callId, handOff) : run.calls;
      return { status: statusWhile(suspension), suspension, calls };
    }
    case 'run.completed':
      return { status: 'COMPLETED', steps: event.data.steps };
    case 'run.failed':
      return { status: 'FAILED', suspension: null };
    case 'run.cancelled':
      return { status: 'CANCELLED', suspension: null };

    case 'tool.proposed': {
      const { callId: id, argumentsDigest, step } = event.data;
      const { revision, at: proposedAt } = event;
      const call: Call = { id, argumentsDigest, revision, proposedAt, ...UNTOUCHED_CALL };
      return { steps: step, calls: [...run.calls, call] };
    }
    case 'tool.dispatched': {
      const { runId: _, callId, ...dispatch } = event.data;
      const isFirst = run.calls.some((call) => call.id === callId && !call.dispatch);
      const stranded = isFirst ? 'never' : 'earlier';
      return { calls: amend(run.calls, callId, { dispatch, stranded }) };
    }
    case 'tool.confirmed':
      return { calls: amend(run.calls, event.data.callId, { confirmedOn: event.data.linkEpoch }) };
    case 'tool.stranded':
      return { calls: amend(run.calls, event.data.callId, { stranded: 'now' }) };
    case 'tool.settled':
      return { calls: amend(run.calls, event.data.callId, { outcome: event.data.outcome }) };

    case 'approval.requested': {
      const { approvalId: id, callId, expiresAt } = event.data;
      const approval: Approval = { id, callId, status: 'pending', expiresAt, resolvedBy: null };
      return { approvals: [...run.approvals, approval] };
    }
    case 'approval.resolved': {
      const { approvalId, callId, status, by } = event.data;
      // The first resolution wins, because a forged trail may resolve an approval twice.
      return {
        approvals: run.approvals.map((it) =>
          it.id === approvalId && it.callId === callId && it.status === 'pending'
            ? { ...it, status, resolvedBy: by }
            : it,
        ),
      };
    }
    case 'approval.voided':
      return { approvals: amend(run.approvals, event.data.approvalId, { status: 'void' }) };

    case 'question.asked':
      return { questions: [...run.questions, { id: event.data.questionId, answeredBy: null }] };
    case 'question.answered':
      return {
        questions: amend(run.questions, event.data.questionId, { answeredBy: event.data.by }),
      };

    default:
      return {};
  }
}

function amend<Item extends { id: string }>(
  items: readonly Item[],
  id: string,
  changes: Partial<Item>,
): Item[] {
  return items.map((item) => (item.id === id ? { ...item, ...changes } : item));
}
