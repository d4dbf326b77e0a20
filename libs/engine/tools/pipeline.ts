import type { SessionEvent } from '#libs/contracts';
import { DEVICE_REVOKED, abandonCall } from '../decisions/calls';
import { suspendRun } from '../decisions/suspensions';
import { approvalIdOf } from '../runs/ids';
import { isInFlight, type Run } from '../runs/run';
import { originOfRun } from '../runs/session';
import { toolError } from '../transcript/results';
import { dispatchCall, watchCall } from './dispatch';
import {
  endMove,
  instantAfter,
  type Assessed,
  type Assessment,
  type Move,
  type PipelineContext,
} from './moves';

const WORKER_LOST = toolError('The core stopped while it made this call.');

/**
 * Moves each open call of a step as far as it can go now. Approvals are requested together. Calls
 * run in the order in which they were proposed, but reads may run side by side. The run is
 * suspended when nothing is in flight and something is awaited.
 */
export function advanceCalls(
  context: PipelineContext,
  assessments: readonly Assessment[],
): SessionEvent[] {
  const events: SessionEvent[] = [];
  const ahead: Assessed[] = [];
  let suspension: SessionEvent[] | undefined;
  let inFlight = false;

  for (const assessment of assessments) {
    if ('rejection' in assessment) {
      events.push(...abandonCall(context.run, assessment.call, assessment.rejection));
      continue;
    }
    const requested = events.filter(({ type }) => type === 'approval.requested').length;
    const isNext = ahead.length === 0 || [...ahead, assessment].every(isExternalRead);
    const moved = move(context, assessment, isNext, context.run.approvals.length + requested);
    const { stays, ifSuspended = [] } = moved;
    events.push(...moved.events);
    if (stays === 'suspended') return events;
    if (stays) ahead.push(assessment);
    if (stays === 'in flight') inFlight = true;
    if (typeof stays === 'object') suspension ??= [...ifSuspended, suspendRun(context.run, stays)];
  }
  return suspension && !inFlight ? [...events, ...suspension] : events;
}

function isExternalRead({ tool }: Assessed): boolean {
  return Boolean(tool.device ?? tool.server) && tool.effect === 'read';
}

/** `isNext` is true if no earlier call blocks this one. `approvals` counts the run's so far. */
function move(
  context: PipelineContext,
  assessed: Assessed,
  isNext: boolean,
  approvals: number,
): Move {
  const { run } = context;
  const { call, device, ruling } = assessed;
  if (device?.revoked) return endMove(run, call, DEVICE_REVOKED);
  const { worker, repeatable } = call.dispatch ?? {};
  if (worker && worker.epoch === run.claim?.epoch) return { events: [], stays: 'in flight' };
  if (worker && !repeatable) return endMove(run, call, WORKER_LOST);
  if (!worker && isInFlight(call)) return watchCall(context, assessed);

  const verdict = [judged(run, assessed)];
  const recorded = (acted: Move): Move =>
    acted.events.length > 0
      ? { ...acted, events: [...verdict, ...acted.events] }
      : { ...acted, ifSuspended: verdict };
  switch (ruling.kind) {
    case 'refused':
      return recorded(endMove(run, call, ruling.result));
    case 'needs approval':
      return recorded(requestApproval(context, assessed, ruling, approvals + 1));
    case 'awaits approval':
      return {
        events: [],
        stays: { kind: 'APPROVAL', callId: call.id, approvalId: ruling.approval.id },
      };
    case 'authorized':
      return isNext
        ? recorded(dispatchCall(context, assessed, ruling.authorization))
        : { events: [], stays: 'queued' };
  }
}

export function judged(run: Run, { call, ruling }: Assessed): SessionEvent {
  return { type: 'tool.judged', data: { runId: run.id, callId: call.id, ...ruling.judgement } };
}

function requestApproval(
  { session, run, limits, now }: PipelineContext,
  { call, tool, device, arguments: args }: Assessed,
  { layer, voided }: Extract<Assessed['ruling'], { kind: 'needs approval' }>,
  n: number,
): Move {
  const [runId, approvalId, callId] = [run.id, approvalIdOf(run, n, call.id), call.id];
  const events: SessionEvent[] = voided
    ? [{ type: 'approval.voided', data: { runId, approvalId: voided.id, callId } }]
    : [];
  events.push({
    type: 'approval.requested',
    data: {
      runId,
      approvalId,
      callId,
      tool: tool.name,
      deviceId: tool.device?.id ?? null,
      arguments: args,
      argumentsDigest: call.argumentsDigest,
      layer,
      ...(session.tainted && { tainted: true }),
      ...(device && !device.link && { deviceAsleep: true }),
      requestedBy: originOfRun(session, run),
      expiresAt: instantAfter(now, limits.approvalTtlSeconds * 1000),
    },
  });
  return { events, stays: { kind: 'APPROVAL', callId, approvalId } };
}
