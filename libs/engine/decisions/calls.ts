import { NotFound, type CallResult, type Resolution, type SessionEvent } from '#libs/contracts';
import { openCalls, type Approval, type Call, type Run } from '../runs/run';
import type { SessionContext } from '../runs/session';
import { unavailable } from '../transcript/results';
import { resumeRun } from './suspensions';
import { taintBy } from './taint';

export const DEVICE_OFFLINE = unavailable('tool.device_offline', 'The device is offline.');
export const DEVICE_REVOKED = unavailable('tool.device_offline', 'The device has been revoked.');

/**
 * Returns the result of a call that ends without its tool's answer. If the call may have arrived
 * and is not safe to repeat, nobody knows whether it took effect, so it is uncertain.
 */
export function unanswered({ dispatch }: Call, otherwise: CallResult): CallResult {
  const mayHaveArrived = dispatch?.device ?? dispatch?.worker;
  if (!mayHaveArrived || dispatch?.repeatable) return otherwise;
  const error = `${otherwise.error ?? ''} The call may or may not have taken effect.`;
  return { ...otherwise, outcome: 'uncertain', code: 'tool.outcome_unknown', error };
}

export function settled(run: Run, callId: string, result: CallResult): SessionEvent {
  return { type: 'tool.settled', data: { runId: run.id, callId, ...result } };
}

/** Only the device to which a call was dispatched may report on it. */
export function callSentTo(run: Run, deviceId: string, callId: string): Call {
  const call = run.calls.find(({ id }) => id === callId);
  if (call?.dispatch?.device?.id !== deviceId) throw new NotFound('call');
  return call;
}

/** The first result wins. The result of a stranded call also resumes a run that waits for it. */
export function settleCall(
  session: SessionContext,
  run: Run,
  call: Call,
  result: CallResult,
): SessionEvent[] {
  if (call.outcome !== null) return [];
  return [
    ...withdrawApproval(run, call.id),
    settled(run, call.id, result),
    ...taintBy(session, { trust: result.trust, sourceId: call.id }),
    ...(run.suspension?.callId === call.id ? resumeRun(run, run.suspension.kind) : []),
  ];
}

export function answerLate(
  session: SessionContext,
  run: Run,
  call: Call,
  result: CallResult,
): SessionEvent[] {
  return [
    { type: 'tool.answered_late', data: { runId: run.id, callId: call.id, ...result } },
    ...taintBy(session, { trust: result.trust, sourceId: call.id }),
  ];
}

export function abandonCall(run: Run, call: Call, why: CallResult): SessionEvent[] {
  return [...withdrawApproval(run, call.id), settled(run, call.id, unanswered(call, why))];
}

/**
 * Lets a run go on without the sleeping device that it waits for. `callIds` names all of the run's
 * calls to that device, since each one that stayed open would wait in turn.
 */
export function stopWaiting(run: Run, callIds: readonly string[]): SessionEvent[] {
  if (run.suspension?.kind !== 'HAND_OFF') return [];
  const calls = openCalls(run).filter(({ id }) => callIds.includes(id));
  return [
    ...calls.flatMap((call) => abandonCall(run, call, DEVICE_OFFLINE)),
    ...resumeRun(run, 'HAND_OFF'),
  ];
}

function withdrawApproval(run: Run, callId: string): SessionEvent[] {
  return run.approvals
    .filter((approval) => approval.callId === callId && approval.status === 'pending')
    .map((it) =>
      resolved(run, it, { status: 'cancelled', decision: null, by: null, reason: null }),
    );
}

export function resolved(run: Run, approval: Approval, resolution: Resolution): SessionEvent {
  const { id: approvalId, callId } = approval;
  return { type: 'approval.resolved', data: { runId: run.id, approvalId, callId, ...resolution } };
}
