import type {
  ApprovalStatus,
  Credential,
  Dispatch,
  Effort,
  Lineage,
  Outcome,
  RunStatus,
  Scope,
  SessionEvent,
  Suspension,
} from '#libs/contracts';

export interface Call {
  readonly id: string;
  readonly argumentsDigest: string;
  /** The call's `tool.proposed`, which holds its arguments, has this revision. */
  readonly revision: number;
  readonly proposedAt: string;
  readonly handOffDeadline: string | null;
  /** This is the latest dispatch. From the first one on, the call may have reached its device. */
  readonly dispatch: Dispatch | null;
  /** The device was last told that it may start on the link with this epoch. */
  readonly confirmedOn: number | null;
  /** A call is stranded `now` if its link stayed lost, and `earlier` once it is sent again. */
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
  /** The stamp is the ceiling on what the run may do, and is fixed at submission. */
  readonly stamp: readonly Scope[];
  readonly lineage: Lineage | null;
  readonly scheduleId?: string;
  readonly timeZone?: string;
  readonly hasRecalled?: true;
  /** These senders have added messages to the run. */
  readonly steerers?: readonly Credential[];
  /** The agent has yet to read such a message, so the run cannot complete. */
  readonly hasUnread?: boolean;
  /** An offer is open while the next step waits for an agent outside the core. */
  readonly offer: { readonly agent: string; readonly deadline: string } | null;
  /** The latest claim is in force only while the run is `RUNNING`. */
  readonly claim: { readonly epoch: number; readonly nodeId: string; readonly at: string } | null;
  /** This counts how often the run was taken from a worker that had stopped answering. */
  readonly takeovers: number;
  readonly steps: number;
  /** The run's child runs have used this much. */
  readonly charged: Effort;
  readonly suspension: Suspension | null;
  readonly calls: readonly Call[];
  readonly approvals: readonly Approval[];
  readonly questions: readonly Question[];
}

const ENDINGS = {
  'run.completed': 'COMPLETED',
  'run.failed': 'FAILED',
  'run.cancelled': 'CANCELLED',
} as const;

export function isFinished({ status }: Run): boolean {
  return Object.values<RunStatus>(ENDINGS).includes(status);
}

export function isEnding<Event extends { type: string }>(
  event: Event,
): event is Extract<Event, { type: keyof typeof ENDINGS }> {
  return Object.hasOwn(ENDINGS, event.type);
}

export function endingOf(event?: SessionEvent): { runId: string; status: RunStatus } | undefined {
  if (!event || !isEnding(event)) return undefined;
  return { runId: event.data.runId, status: ENDINGS[event.type] };
}

export function statusWhile({ kind }: Suspension): RunStatus {
  return kind === 'APPROVAL' || kind === 'CHILD_RUN' ? 'WAITING_FOR_APPROVAL' : 'WAITING_FOR_USER';
}

export function openCall(run: Run, callId: string): Call | undefined {
  return openCalls(run).find(({ id }) => id === callId);
}

export function openCalls(run: Run): Call[] {
  return run.calls.filter(({ outcome }) => outcome === null);
}

export function approvalFor(run: Run, callId: string): Approval | undefined {
  return run.approvals.findLast((approval) => approval.callId === callId);
}

export function isInFlight(call: Call): boolean {
  return call.outcome === null && call.dispatch !== null && call.stranded !== 'now';
}

export function callInFlightTo(run: Run, deviceId: string, callId: string): Call | undefined {
  const call = openCall(run, callId);
  return call && isInFlight(call) && call.dispatch?.device?.id === deviceId ? call : undefined;
}

/** The requesters are the run's submitter, and whoever answered one of its questions or steered it. */
export function requestersOf({ submitter, lineage, questions, steerers = [] }: Run): Credential[] {
  const answerers = questions.flatMap(({ answeredBy }) => answeredBy ?? []);
  const all = [submitter, ...(lineage?.requesters ?? []), ...answerers, ...steerers];
  return [...new Map(all.map((credential) => [credential.id, credential])).values()];
}

/** A run's effort includes that of its child runs. */
export function effortOf({ steps, calls, charged }: Run): Effort {
  return { steps: steps + charged.steps, toolCalls: calls.length + charged.toolCalls };
}

/** Returns what the run may still use, within its agent's limits and what its parent had left. */
export function effortLeft(run: Run, limits: Effort): Effort {
  const used = effortOf(run);
  const left = (of: keyof Effort): number =>
    Math.min(limits[of], run.lineage?.allowance[of] ?? Infinity) - used[of];
  return { steps: left('steps'), toolCalls: left('toolCalls') };
}
