import type { Outcome } from '#libs/protocol';
import type { CallResult, SessionEvent } from '../events';
import type { Call, Run } from '../run';

/** A result that the core itself gives a call. */
export function coreResult(outcome: Outcome, code: string, error: string): CallResult {
  return { outcome, code, output: null, error, trust: 'INTERNAL_TOOL' };
}

/**
 * The result of a call that ends without its tool's answer. If it may have arrived and is not
 * harmless to repeat, nobody knows whether it took effect, and nothing else may be claimed.
 */
export function unanswered({ dispatch }: Call, otherwise: CallResult): CallResult {
  if (!(dispatch?.device ?? dispatch?.worker) || dispatch.repeatable) return otherwise;
  const error = `${otherwise.error ?? ''} The call may or may not have taken effect.`;
  return { ...otherwise, outcome: 'uncertain', code: 'tool.outcome_unknown', error };
}

export function settled(run: Run, callId: string, result: CallResult): SessionEvent {
  return { type: 'tool.settled', data: { runId: run.id, callId, ...result } };
}
