import type { ChainedEvent, Recorded } from '#libs/event-store';
import type { Credential } from '#libs/identity';
import type { ApprovalStatus, Outcome, RunStatus, Scope } from '#libs/protocol';
import { sessionEvents, type Dispatch, type SessionEvent, type Suspension } from './events';

export interface Call {
  readonly id: string;
  readonly argumentsDigest: string;
  /** Of its `tool.proposed`, which holds what the agent wrote: the fold keeps no content. */
  readonly revision: number;
  readonly handOffDeadline: string | null;
  /** The latest. From the first on, the call may have reached its device. */
  readonly dispatch: Dispatch | null;
  /** Whether its link was ever lost for good, and if so whether it has been dispatched since. */
  readonly stranded: 'never' | 'now' | 'earlier';
  readonly outcome: Outcome | null;
}

export interface Approval {
  readonly id: string;
  readonly callId: string;
  readonly status: ApprovalStatus;
  readonly expiresAt: string;
  readonly resolvedBy: Credential | null;
}

export interface Question {
  readonly id: string;
  readonly answeredBy: Credential | null;
}

export interface Run {
  readonly id: string;
  readonly status: RunStatus;
  readonly submitter: Credential;
  /** The ceiling on what the run may do, fixed at submission. */
  readonly stamp: readonly Scope[];
  /** The latest claim. It is in force only while the run is `RUNNING`. */
  readonly claim: { readonly epoch: number; readonly nodeId: string; readonly at: string } | null;
  /** How often it was taken from a worker that had stopped answering. */
  readonly takeovers: number;
  readonly steps: number;
  readonly suspension: Suspension | null;
  readonly calls: readonly Call[];
  readonly approvals: readonly Approval[];
  readonly questions: readonly Question[];
}

export function isFinished({ status }: Run): boolean {
  return status === 'COMPLETED' || status === 'FAILED' || status === 'CANCELLED';
}

/** The events that end a run, and the status in which each leaves it. */
const ENDINGS = {
  'run.completed': 'COMPLETED',
  'run.failed': 'FAILED',
  'run.cancelled': 'CANCELLED',
} as const;

export function endingOf(
  event: SessionEvent | undefined,
): { runId: string; status: RunStatus } | undefined {
  return event && isEnding(event)
    ? { runId: event.data.runId, status: ENDINGS[event.type] }
    : undefined;
}

export function endingsIn(stored: readonly ChainedEvent[]): { runId: string; status: RunStatus }[] {
  return stored.flatMap((event) => endingOf(sessionEvents.read(event)) ?? []);
}

function isEnding(
  event: SessionEvent,
): event is Extract<SessionEvent, { type: keyof typeof ENDINGS }> {
  return event.type in ENDINGS;
}

export function statusWhile({ kind }: Suspension): RunStatus {
  return kind === 'APPROVAL' ? 'WAITING_FOR_APPROVAL' : 'WAITING_FOR_USER';
}

export function openCalls(run: Run): Call[] {
  return run.calls.filter(({ outcome }) => outcome === null);
}

export function isInFlight(call: Call): boolean {
  return call.outcome === null && call.dispatch !== null && call.stranded !== 'now';
}

/** The credentials whose words drive the run: the submitter, and whoever answered a question. */
export function requestersOf({ submitter, questions }: Run): Credential[] {
  const all = [submitter, ...questions.flatMap(({ answeredBy }) => answeredBy ?? [])];
  return [...new Map(all.map((credential) => [credential.id, credential])).values()];
}

export function evolveRun(run: Run | null, event: Recorded<SessionEvent>): Run | null {
  if (event.type === 'run.queued') {
    const { runId: id, submitter, scopes: stamp } = event.data;
    const untouched = { claim: null, takeovers: 0, steps: 0, suspension: null };
    return {
      id,
      status: 'QUEUED',
      submitter,
      stamp,
      ...untouched,
      calls: [],
      approvals: [],
      questions: [],
    };
  }
  return run && { ...run, ...changesTo(run, event) };
}

const UNTOUCHED_CALL = {
  handOffDeadline: null,
  dispatch: null,
  stranded: 'never',
  outcome: null,
} as const;

function changesTo(run: Run, event: Recorded<SessionEvent>): Partial<Run> {
  switch (event.type) {
    case 'run.started':
    case 'run.claimed':
      return {
        status: 'RUNNING',
        claim: { epoch: event.data.epoch, nodeId: event.data.nodeId, at: event.at },
        takeovers: run.takeovers + (run.status === 'RUNNING' ? 1 : 0),
      };
    case 'run.released':
    case 'run.resumed':
      return { status: 'QUEUED', suspension: null };
    case 'run.suspended': {
      const { runId: _, ...suspension } = event.data;
      const handOffDeadline = suspension.kind === 'HAND_OFF' ? suspension.deadline : undefined;
      return {
        status: statusWhile(suspension),
        suspension,
        calls: handOffDeadline
          ? amend(run.calls, suspension.callId, { handOffDeadline })
          : run.calls,
      };
    }
    case 'run.completed':
      return { status: 'COMPLETED', steps: event.data.steps };
    case 'run.failed':
      return { status: 'FAILED', suspension: null };
    case 'run.cancelled':
      return { status: 'CANCELLED', suspension: null };

    case 'tool.proposed': {
      const { callId: id, argumentsDigest, step } = event.data;
      const call: Call = { id, argumentsDigest, revision: event.revision, ...UNTOUCHED_CALL };
      return { steps: step, calls: [...run.calls, call] };
    }
    case 'tool.dispatched': {
      const { callId, device, repeatable } = event.data;
      const isFirst = run.calls.some(({ id, dispatch }) => id === callId && !dispatch);
      const stranded = isFirst ? 'never' : 'earlier';
      return { calls: amend(run.calls, callId, { dispatch: { device, repeatable }, stranded }) };
    }
    case 'tool.stranded':
      return { calls: amend(run.calls, event.data.callId, { stranded: 'now' }) };
    case 'tool.settled':
      return { calls: amend(run.calls, event.data.callId, { outcome: event.data.outcome }) };

    case 'approval.requested': {
      const { approvalId: id, callId, expiresAt } = event.data;
      return {
        approvals: [
          ...run.approvals,
          { id, callId, status: 'pending', expiresAt, resolvedBy: null },
        ],
      };
    }
    case 'approval.resolved': {
      const { approvalId, status, by } = event.data;
      return { approvals: amend(run.approvals, approvalId, { status, resolvedBy: by }) };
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
