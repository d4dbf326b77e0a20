import {
  isRepeatable,
  type Authorization,
  type Dispatch,
  type SessionEvent,
} from '#libs/contracts';
import { DEVICE_OFFLINE } from '../decisions/calls';
import { coreResult, unavailable } from '../transcript/results';
import { CONVERSATION_TOOLS } from './conversation-tools';
import { endMove, instantAfter, type Assessed, type Move, type PipelineContext } from './moves';

export const TOOL_CHANGED = unavailable(
  'tool.not_registered',
  'The device no longer offers this tool as the session pinned it.',
);
const TIMED_OUT = coreResult('failed', 'tool.timeout', 'The device did not answer in time.');

/** Records the intent. A device gets the call from whichever node holds its link. */
export function dispatchCall(
  context: PipelineContext,
  assessed: Assessed,
  authorization: Authorization,
): Move {
  const { run, limits, now } = context;
  const { call, tool, device } = assessed;
  const [runId, callId] = [run.id, call.id];
  const intent = (target: Omit<Dispatch, 'repeatable'>): SessionEvent[] => [
    { type: 'tool.authorized', data: { runId, callId, ...authorization } },
    { type: 'tool.dispatched', data: { runId, callId, ...target, repeatable: isRepeatable(tool) } },
  ];
  const timeoutMs = (tool.device ?? tool.server)?.timeoutMs ?? limits.callTimeoutSeconds * 1000;
  const deadline = instantAfter(now, timeoutMs);

  const events = CONVERSATION_TOOLS.get(tool.name)?.begin(run, call.id, assessed.arguments);
  if (events) {
    const suspends = events.some(({ type }) => type === 'run.suspended');
    const stays = suspends ? 'suspended' : undefined;
    return { events: [...intent({ device: null }), ...events], stays };
  }
  if (!tool.device) {
    const worker = { epoch: run.claim?.epoch ?? 0, deadline };
    return { events: intent({ device: null, worker }), stays: 'in flight' };
  }
  if (!device?.link) return handOff(context, assessed, tool.device.id);
  if (!device.contracts.includes(tool.device.contract)) return endMove(run, call, TOOL_CHANGED);
  const target = { id: device.id, linkEpoch: device.link.epoch, deadline };
  return { events: intent({ device: target }), stays: 'in flight' };
}

/**
 * Waits for an offline device. If the core dropped the link, even a session that is set to `fail`
 * waits for the grace period.
 */
function handOff(context: PipelineContext, { call, device }: Assessed, deviceId: string): Move {
  const { session, run, limits, now } = context;
  const graceSeconds = device?.droppedByCore ? limits.linkGraceSeconds : 0;
  const seconds = session.onDeviceOffline === 'wait' ? limits.handOffTtlSeconds : graceSeconds;
  const deadline = call.handOffDeadline ?? instantAfter(now, seconds * 1000);
  if (now >= new Date(deadline)) return endMove(run, call, DEVICE_OFFLINE);
  return { events: [], stays: { kind: 'HAND_OFF', callId: call.id, deviceId, deadline } };
}

/**
 * A call in flight ends without an answer at its deadline, or once its link has been lost for the
 * grace period. The device may have been asleep all along, so a session that waits for devices
 * strands the call instead. It is dispatched again under its id, which the device runs only once.
 */
export function watchCall(context: PipelineContext, { call, device }: Assessed): Move {
  const { session, run, limits, now } = context;
  if (now >= new Date(call.dispatch?.device?.deadline ?? now)) return endMove(run, call, TIMED_OUT);
  // Time during which the core itself was away does not count against the device.
  const lostAt = Math.max(
    ...[device?.detachedAt, run.claim?.at].map((at) => (at ? Date.parse(at) : 0)),
  );
  if (device?.link || now.getTime() - lostAt < limits.linkGraceSeconds * 1000)
    return { events: [], stays: 'in flight' };
  if (session.onDeviceOffline === 'fail') return endMove(run, call, DEVICE_OFFLINE);
  const data = { runId: run.id, callId: call.id };
  return { events: [{ type: 'tool.stranded', data }], stays: 'in flight' };
}
