import type { CancelReason, Delta, Failure, SessionEvent } from '#libs/contracts';
import { isFinished, openCalls, type Run } from '../runs/run';
import type { Session } from '../runs/session';
import { coreResult } from '../transcript/results';
import { assistantMessage } from '../transcript/transcript';
import { abandonCall } from './calls';

export function cancelRun(run: Run, reason: CancelReason): SessionEvent[] {
  if (isFinished(run)) return [];
  return [
    ...closeCalls(run, 'The run was cancelled.'),
    { type: 'run.cancelled', data: { runId: run.id, reason } },
  ];
}

/** A person's stop keeps the reply that was being written, unless that has been stored meanwhile. */
export function stopRun(session: Session, run: Run, draft: Delta | undefined): SessionEvent[] {
  const cancelled = cancelRun(run, 'requested');
  const isUnstored = draft && draft.messageId !== session.lastReplyId && draft.text.trim() !== '';
  if (!isUnstored || run.status !== 'RUNNING') return cancelled;
  const speaker = { runId: run.id, agent: session.agent.name, tainted: session.tainted };
  const { messageId, text: content } = draft;
  return [assistantMessage(speaker, { messageId, content, stopped: true }), ...cancelled];
}

/** After a restore, any open call may have been approved and made since the backup was taken. */
export function abandonRestoredRun(run: Run): SessionEvent[] {
  const unknown = coreResult(
    'uncertain',
    'tool.outcome_unknown',
    'The log was restored from a backup. The call may or may not have taken effect.',
  );
  return [
    ...openCalls(run).flatMap((call) => abandonCall(run, { ...call, dispatch: null }, unknown)),
    { type: 'run.cancelled', data: { runId: run.id, reason: 'restored' } },
  ];
}

export function failRun(run: Run, failure: Failure): SessionEvent[] {
  const parentRunId = run.lineage?.parentRunId;
  const data = { runId: run.id, ...failure, ...(parentRunId && { parentRunId }) };
  return [...closeCalls(run, 'The run failed.'), { type: 'run.failed', data }];
}

/** When a run ends, every open call gets an outcome and every pending approval a resolution. */
export function closeCalls(run: Run, why: string): SessionEvent[] {
  const ended = coreResult('cancelled', 'run.ended', why);
  return openCalls(run).flatMap((call) => abandonCall(run, call, ended));
}
