import {
  DEVICE_TOOL_SCOPES,
  commonScopes,
  type Authorization,
  type CallResult,
  type Effect,
  type Judgement,
  type Layer,
  type Permit,
  type Reading,
  type Scope,
} from '#libs/contracts';
import { judge, modeFor, type GateCall } from '../gate/gate';
import type { Policy } from '../policy/policy';
import type { Approval, Run } from '../runs/run';
import { isShared, type SessionContext } from '../runs/session';
import { coreResult } from '../transcript/results';

/** A request describes a call in its session and run. Its `mode` is the session's. */
interface CallRequest extends Omit<GateCall, 'heldScopes'> {
  readonly stamp: readonly Scope[];
  readonly approval?: Approval;
}

interface HeldScopes {
  readonly scopes: readonly Scope[];
  readonly readings: readonly Reading[];
}

/** These are the current grants of everybody whose scopes limit a call. */
interface Parties {
  readonly requesters: readonly HeldScopes[];
  readonly executor?: HeldScopes;
  readonly approver?: HeldScopes;
}

export type Ruling = { readonly judgement: Judgement } & (
  | { readonly kind: 'authorized'; readonly authorization: Authorization }
  | { readonly kind: 'refused'; readonly result: CallResult }
  /** `voided` is an approval whose giver may no longer approve. */
  | { readonly kind: 'needs approval'; readonly layer: Layer; readonly voided?: Approval }
  | { readonly kind: 'awaits approval'; readonly approval: Approval }
);

export function circumstancesOf(
  session: SessionContext,
  run: Run,
  agent: Permit,
): Omit<CallRequest, 'tool' | 'arguments'> {
  return {
    agent,
    ancestors: run.lineage?.permits,
    mode: session.mode,
    tainted: session.tainted,
    shared: isShared(session),
    stamp: run.stamp,
  };
}

/** Describes a device's tool by the effect that the policy gives it, for a caller that has no pin. */
export function asDeviceTool(name: string, declared: Effect, policy: Policy): GateCall['tool'] {
  const effect = policy.effectOf(name, declared);
  return { name, effect, requiredScopes: [DEVICE_TOOL_SCOPES[effect]] };
}

/** Only this function authorizes a call. It runs at the dispatch, and again before every send. */
export function authorize(
  policy: Policy,
  { stamp, approval, ...call }: CallRequest,
  { requesters, executor, approver }: Parties,
): Ruling {
  const requested = commonScopes(stamp, ...requesters.map(({ scopes }) => scopes));
  const scopes = executor ? commonScopes(requested, executor.scopes) : requested;
  const mode = modeFor(requested, call.mode);

  const judgement = judge({ heldScopes: scopes, ...call, mode }, policy);
  const denial = judgement.layers.find(({ verdict }) => verdict === 'deny');
  if (denial) {
    const result = coreResult('denied', `gate.${denial.layer}`, denial.reason ?? '');
    return { judgement, kind: 'refused', result };
  }
  if (approval?.status === 'pending') return { judgement, kind: 'awaits approval', approval };

  const given = approval?.status === 'approved' ? approval : undefined;
  const stands = given !== undefined && approver?.scopes.includes('approval.resolve') === true;
  if (judgement.layer && !stands)
    return { judgement, kind: 'needs approval', layer: judgement.layer, voided: given };

  const readings = [...requesters, executor, approver].flatMap((grant) => grant?.readings ?? []);
  const grants = [
    ...new Map(readings.map((read) => [`${read.stream}@${read.revision}`, read])).values(),
  ];
  const authorization = { mode, scopes, approvalId: stands ? given.id : null, grants };
  return { judgement, kind: 'authorized', authorization };
}

/** Returns why a call that has already been dispatched must not be sent after all. */
export function objectionIn(ruling: Exclude<Ruling, { kind: 'authorized' }>): CallResult {
  if (ruling.kind === 'refused') return ruling.result;
  const error = 'The call now needs an approval, and has no valid one.';
  return coreResult('denied', 'approval.void', error);
}
