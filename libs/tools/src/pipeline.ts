import { originOf } from '#libs/identity';
import { isRepeatable } from '#libs/protocol';
import {
  coreResult,
  idWithin,
  settled,
  suspendRun,
  unanswered,
  withdrawApproval,
  type Authorization,
  type Call,
  type CallResult,
  type Dispatch,
  type Run,
  type Session,
  type SessionEvent,
  type Suspension,
} from '#libs/sessions';
import type { Limits } from '#libs/settings';
import type { Assessed, Assessment } from './assessor';
import { BUILT_INS } from './built-ins';

export const DEVICE_REVOKED = coreResult(
  'unavailable',
  'tool.device_offline',
  'The device has been revoked.',
);
export const TOOL_CHANGED = coreResult(
  'unavailable',
  'tool.not_registered',
  'The device no longer offers this tool as the session pinned it.',
);
const DEVICE_OFFLINE = coreResult('unavailable', 'tool.device_offline', 'The device is offline.');
const TIMED_OUT = coreResult('failed', 'tool.timeout', 'The device did not answer in time.');

interface Context {
  readonly session: Session;
  readonly run: Run;
  readonly limits: Limits;
  readonly now: Date;
}

/** What happens to one call now. With `stays` it remains open, and holds up the calls behind it. */
interface Move {
  readonly events: readonly SessionEvent[];
  readonly stays?: 'in line' | 'in flight' | 'suspended' | Suspension;
}

/**
 * The deciding half of the pipeline: moves each open call of a step as far as it can go now.
 * Approvals are requested together. Calls run in the order proposed, but reads pass other reads.
 * When nothing is in flight and something is awaited, the run is suspended.
 */
export function advanceCalls(context: Context, assessments: readonly Assessment[]): SessionEvent[] {
  const events: SessionEvent[] = [];
  const ahead: Assessed[] = [];
  let awaited: Suspension | undefined;
  let inFlight = false;

  for (const assessment of assessments) {
    if ('rejection' in assessment) {
      events.push(...end(context.run, assessment.call, assessment.rejection).events);
      continue;
    }
    const approvals =
      context.run.approvals.length +
      events.filter(({ type }) => type === 'approval.requested').length;
    const isNext = ahead.length === 0 || [...ahead, assessment].every(readsOnDevice);
    const { events: moved, stays } = move(context, assessment, { isNext, approvals });
    events.push(...moved);
    if (stays === 'suspended') return events;
    if (stays) ahead.push(assessment);
    if (stays === 'in flight') inFlight = true;
    if (typeof stays === 'object') awaited ??= stays;
  }
  return awaited && !inFlight ? [...events, suspendRun(context.run, awaited)] : events;
}

function readsOnDevice({ tool }: Assessed): boolean {
  return tool.device !== null && tool.effect === 'read';
}

function move(
  context: Context,
  assessed: Assessed,
  line: { isNext: boolean; approvals: number },
): Move {
  const { call, device, ruling } = assessed;
  if (call.dispatch) return watch(context, assessed);
  if (device?.revoked) return end(context.run, call, DEVICE_REVOKED);
  switch (ruling.kind) {
    case 'refused':
      return end(context.run, call, ruling.result);
    case 'needs approval':
      return requestApproval(context, assessed, ruling, line.approvals + 1);
    case 'awaits approval':
      return {
        events: [],
        stays: { kind: 'APPROVAL', callId: call.id, approvalId: ruling.approval.id },
      };
    case 'authorized':
      return line.isNext
        ? start(context, assessed, ruling.authorization)
        : { events: [], stays: 'in line' };
  }
}

function end(run: Run, call: Call, result: CallResult): Move {
  return {
    events: [...withdrawApproval(run, call.id), settled(run, call.id, unanswered(call, result))],
  };
}

function requestApproval(
  { run, limits, now }: Context,
  { call, tool, arguments: args }: Assessed,
  { layer, voided }: Extract<Assessed['ruling'], { kind: 'needs approval' }>,
  n: number,
): Move {
  const ids = { runId: run.id, approvalId: idWithin(run.id, 'approval', n), callId: call.id };
  const events: SessionEvent[] = voided
    ? [{ type: 'approval.voided', data: { ...ids, approvalId: voided.id } }]
    : [];
  events.push({
    type: 'approval.requested',
    data: {
      ...ids,
      tool: tool.name,
      deviceId: tool.device?.id ?? null,
      arguments: args,
      argumentsDigest: call.argumentsDigest,
      layer,
      requestedBy: originOf(run.submitter),
      expiresAt: after(now, limits.approvalTtlSeconds * 1000),
    },
  });
  return { events, stays: { kind: 'APPROVAL', callId: call.id, approvalId: ids.approvalId } };
}

/** Records the intent. A device gets the call from whichever node holds its link. */
function start(context: Context, assessed: Assessed, authorization: Authorization): Move {
  const { run, limits, now } = context;
  const { call, tool, device } = assessed;
  const intent = (target: Dispatch['device']): SessionEvent[] => [
    { type: 'tool.authorized', data: { runId: run.id, callId: call.id, ...authorization } },
    {
      type: 'tool.dispatched',
      data: { runId: run.id, callId: call.id, device: target, repeatable: isRepeatable(tool) },
    },
  ];

  if (!tool.device) {
    const events = BUILT_INS.get(tool.name)?.begin(run, call.id, assessed.arguments);
    if (!events)
      return end(
        run,
        call,
        coreResult('unavailable', 'tool.not_registered', 'The core no longer has this tool.'),
      );
    const suspends = events.some(({ type }) => type === 'run.suspended');
    return { events: [...intent(null), ...events], stays: suspends ? 'suspended' : undefined };
  }
  if (!device?.link) return handOff(context, call, tool.device.id);
  if (!device.contracts.includes(tool.device.contract)) return end(run, call, TOOL_CHANGED);

  const deadline = after(now, tool.device.timeoutMs ?? limits.callTimeoutSeconds * 1000);
  return {
    events: intent({ id: device.id, linkEpoch: device.link.epoch, deadline }),
    stays: 'in flight',
  };
}

function handOff({ session, run, limits, now }: Context, call: Call, deviceId: string): Move {
  const deadline = call.handOffDeadline ?? after(now, limits.handOffTtlSeconds * 1000);
  if (session.onDeviceOffline === 'fail' || now >= new Date(deadline))
    return end(run, call, DEVICE_OFFLINE);
  return { events: [], stays: { kind: 'HAND_OFF', callId: call.id, deviceId, deadline } };
}

/**
 * A call in flight ends without an answer at its deadline, or once its device is gone. A session
 * that waits for devices gives it until the deadline: the device may have been asleep all along.
 */
function watch({ session, run, limits, now }: Context, { call, device }: Assessed): Move {
  if (device?.revoked) return end(run, call, DEVICE_REVOKED);
  if (now >= new Date(call.dispatch?.device?.deadline ?? now)) return end(run, call, TIMED_OUT);
  if (!device?.link && session.onDeviceOffline === 'fail') {
    // Time during which the core itself was away does not count against the device.
    const since = Math.max(
      ...[device?.detachedAt, run.claim?.at].map((at) => (at ? Date.parse(at) : 0)),
    );
    if (now.getTime() - since >= limits.linkGraceSeconds * 1000)
      return end(run, call, DEVICE_OFFLINE);
  }
  return { events: [], stays: 'in flight' };
}

function after(now: Date, ms: number): string {
  return new Date(now.getTime() + ms).toISOString();
}
