import type { ConfirmFrame, SessionEvent, UnstartedFrame } from '#libs/contracts';
import type { Call, Run } from '../runs/run';
import { toolError } from '../transcript/results';
import { abandonCall } from './calls';

const RECORD_LOST = toolError(
  'The device was allowed to start this call earlier, and has lost its record of that.',
);

export const NEVER_STARTED = toolError('The device never started this call.');

/**
 * A journal can be deleted or restored from a snapshot, so the log holds each permission to start.
 * A call that is not repeatable gets another one only if its device knows that it did not use the
 * last one.
 */
export function confirmCall(
  run: Run,
  call: Call,
  linkEpoch: number,
  { unstartedOn }: Pick<ConfirmFrame, 'unstartedOn'>,
): SessionEvent[] {
  if (call.dispatch?.repeatable) return [];
  if (call.confirmedOn !== null && call.confirmedOn >= linkEpoch) return [];
  return mayHaveUsedConfirmation(call, unstartedOn)
    ? abandonCall(run, call, RECORD_LOST)
    : [{ type: 'tool.confirmed', data: { runId: run.id, callId: call.id, linkEpoch } }];
}

/** Returns how many milliseconds the device on this link has for the call. 0 forbids starting. */
export function timeToRun(call: Call, linkEpoch: number, now: Date): number {
  const { dispatch, confirmedOn } = call;
  if (!dispatch?.device || (!dispatch.repeatable && confirmedOn !== linkEpoch)) return 0;
  return Math.max(0, Date.parse(dispatch.device.deadline) - now.getTime());
}

/** The log and the journal must agree, because either may have been restored to an earlier state. */
export function hasNeverStarted(
  call: Call,
  { unstartedOn, completeSince }: Pick<UnstartedFrame, 'unstartedOn' | 'completeSince'>,
): boolean {
  return (
    call.dispatch?.repeatable === false &&
    Date.parse(completeSince) < Date.parse(call.proposedAt) &&
    !mayHaveUsedConfirmation(call, unstartedOn)
  );
}

function mayHaveUsedConfirmation({ confirmedOn }: Call, unstartedOn: number[] = []): boolean {
  return confirmedOn !== null && !unstartedOn.includes(confirmedOn);
}
