import {
  Conflict,
  NotFound,
  type ApprovalDecision,
  type CallResult,
  type Credential,
  type SessionEvent,
} from '#libs/contracts';
import { openCall, type Approval, type Run } from '../runs/run';
import { coreResult } from '../transcript/results';
import { abandonCall, resolved, settled, unanswered } from './calls';
import { resumeRun } from './suspensions';

export const STATUS_AFTER = { approve: 'approved', deny: 'denied' } as const;

const EXPIRED = coreResult('denied', 'approval.expired', 'Nobody approved the call in time.');

export interface ApprovalAnswer {
  readonly approvalId: string;
  readonly decision: ApprovalDecision;
  readonly reason: string | null;
  readonly by: Credential;
  readonly now: Date;
}

/** The first resolution wins; repeating it changes nothing. */
export function resolveApproval(run: Run, answer: ApprovalAnswer): SessionEvent[] {
  const { approvalId, decision, reason, by, now } = answer;
  const approval = approvalOf(run, approvalId);
  const status = STATUS_AFTER[decision];
  if (approval.status === status) return [];
  if (approval.status !== 'pending' || hasExpired(approval, now)) {
    const was = approval.status === 'pending' ? 'expired' : approval.status;
    throw new Conflict('approval_already_resolved', `The approval is already ${was}.`);
  }
  const error = `The call was denied${reason ? `: ${reason}` : '.'}`;
  const denial = coreResult('denied', 'approval.denied', error);
  return [
    resolved(run, approval, { status, decision, by, reason }),
    ...(decision === 'deny' ? refused(run, approval, denial) : []),
    ...resumeRun(run, 'APPROVAL'),
  ];
}

/** An approval that nobody decided in time becomes a denial. */
export function expireApprovals(run: Run, ids: readonly string[], now: Date): SessionEvent[] {
  const events = ids
    .map((id) => approvalOf(run, id))
    .filter((approval) => approval.status === 'pending' && hasExpired(approval, now))
    .flatMap((approval) => [
      resolved(run, approval, { status: 'expired', decision: 'deny', by: null, reason: null }),
      ...refused(run, approval, EXPIRED),
    ]);
  return events.length > 0 ? [...events, ...resumeRun(run, 'APPROVAL')] : [];
}

/** Cancels a pending approval whose call can no longer run, and ends that call. */
export function cancelApproval(run: Run, approvalId: string, why: CallResult): SessionEvent[] {
  const approval = run.approvals.find(({ id }) => id === approvalId);
  const call = approval?.status === 'pending' && openCall(run, approval.callId);
  return call ? [...abandonCall(run, call, why), ...resumeRun(run, 'APPROVAL')] : [];
}

/** A stranded call may have run before it asked again, so a denial can leave it uncertain. */
function refused(run: Run, { callId }: Approval, denial: CallResult): SessionEvent[] {
  return run.calls
    .filter(({ id }) => id === callId)
    .map((call) => settled(run, callId, unanswered(call, denial)));
}

function approvalOf(run: Run, approvalId: string): Approval {
  const approval = run.approvals.find(({ id }) => id === approvalId);
  if (!approval) throw new NotFound('approval');
  return approval;
}

function hasExpired({ expiresAt }: Approval, now: Date): boolean {
  return now >= new Date(expiresAt);
}
