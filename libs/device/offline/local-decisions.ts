// These decisions add what only a device has: local tools, dead processes and hand-overs.
import { contractOf, type ToolOffer } from '#libs/contracts';
import {
  abandonCall,
  advanceCalls,
  classified,
  closeCalls,
  coreResult,
  deviceTool,
  expireApprovals,
  invalidArguments,
  isInFlight,
  policyOf,
  toTrail,
  toolPrefixOf,
  type Assessment,
  type LocalCall,
  type LocalRun,
  type TrailEvent,
} from '#libs/engine';
import { argumentsProblem } from '#libs/engine/schemas';
import type { JsonObject } from '#libs/platform/json';

const INTERRUPTED = coreResult(
  'failed',
  'tool.error',
  'The process that made this call has ended.',
);
const HANDED_OVER = coreResult(
  'cancelled',
  'call.handed_over',
  'The device is attached again, so the call now waits for its approval at the core.',
);
const LEFT_BEHIND = coreResult(
  'cancelled',
  'run.ended',
  'The run ended when its waiting calls were handed over.',
);

export function advanceLocalCalls(
  run: LocalRun,
  offers: readonly ToolOffer[],
  now: Date,
): TrailEvent[] {
  const assessments = openCallsOf(run).map((call) => assess(run, call, offers));
  // The tools run on this device itself, so no call waits for a link.
  const limits = { ...run.delegation, handOffTtlSeconds: 0, linkGraceSeconds: 0 };
  return toTrail(advanceCalls({ session: run.session, run: run.state, limits, now }, assessments));
}

function assess(run: LocalRun, call: LocalCall, offers: readonly ToolOffer[]): Assessment {
  const { delegation } = run;
  const prefix = toolPrefixOf(delegation);
  const offer = offers.find(({ name }) => prefix + name === call.tool);
  if (!offer) {
    const why = call.tool.startsWith(prefix)
      ? 'This device has no such tool.'
      : "Without the core, only this device's own tools can be used.";
    return { call, rejection: coreResult('unavailable', 'tool.not_registered', why) };
  }
  const problem = argumentsProblem(offer.inputSchema, call.arguments);
  if (problem) return { call, rejection: invalidArguments(problem) };

  const { deviceId: id, slug } = delegation;
  return {
    call,
    tool: classified(deviceTool({ id, slug }, offer), policyOf(delegation)),
    arguments: call.arguments as JsonObject,
    device: { id, revoked: false, link: { epoch: 0 }, contracts: [contractOf(offer)] },
    ruling: run.authorize(call, offer.effect),
  };
}

/** A trail dispatches a call only once, so the calls that a dead process left in flight end. */
export function endInterruptedCalls({ state }: LocalRun): TrailEvent[] {
  const calls = state.calls.filter(isInFlight);
  return toTrail(calls.flatMap((call) => abandonCall(state, call, INTERRUPTED)));
}

export function expireOverdue({ state }: LocalRun, now: Date): TrailEvent[] {
  const ids = state.approvals.map(({ id }) => id);
  return toTrail(expireApprovals(state, ids, now));
}

export function isWaiting({ approval }: LocalCall, now: Date): boolean {
  return approval?.status === 'pending' && now < new Date(approval.expiresAt);
}

export function abandonRun({ id: runId, state }: LocalRun): TrailEvent[] {
  return [
    ...toTrail(closeCalls(state, 'The process that ran it has ended.')),
    { type: 'run.cancelled', data: { runId, reason: 'abandoned' } },
  ];
}

/** The run ends here before the core hears of its calls, so none can be approved in both places. */
export function handOver(run: LocalRun, now: Date): TrailEvent[] {
  const { id: runId, state } = run;
  const events = openCallsOf(run).flatMap((call): TrailEvent[] =>
    isWaiting(call, now)
      ? [
          { type: 'call.handed_over', data: { runId, callId: call.id } },
          ...toTrail(abandonCall(state, call, HANDED_OVER)),
        ]
      : toTrail(abandonCall(state, call, LEFT_BEHIND)),
  );
  return [...events, { type: 'run.cancelled', data: { runId, reason: 'handed_over' } }];
}

function openCallsOf({ calls }: LocalRun): LocalCall[] {
  return calls.filter(({ outcome }) => outcome === null);
}
