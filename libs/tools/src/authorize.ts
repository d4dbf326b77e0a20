import { judge } from '#libs/gate';
import type { Grant } from '#libs/identity';
import { commonScopes } from '#libs/protocol';
import {
  coreResult,
  type Approval,
  type Authorization,
  type CallResult,
  type Run,
  type Session,
} from '#libs/sessions';
import type { Tool } from './tool';

/** The current grants of all who have a say in a call. Each lies within its principal's. */
export interface Parties {
  readonly requesters: readonly Grant[];
  readonly executor: Grant | undefined;
  readonly approver: Grant | undefined;
}

export type Ruling =
  | { readonly kind: 'authorized'; readonly authorization: Authorization }
  | { readonly kind: 'refused'; readonly result: CallResult }
  /** `voided` is an approval whose giver may no longer approve. */
  | {
      readonly kind: 'needs approval';
      readonly layer: string;
      readonly voided: Approval | undefined;
    }
  | { readonly kind: 'awaits approval'; readonly approval: Approval };

/** The one place where a call is authorized: when it is dispatched, and before every send. */
export function authorize(
  { mode: sessionMode, tainted }: Session,
  { stamp }: Run,
  { effect, requiredScopes }: Tool,
  approval: Approval | undefined,
  { requesters, executor, approver }: Parties,
): Ruling {
  const requested = commonScopes(stamp, ...requesters.map(({ scopes }) => scopes));
  const scopes = executor ? commonScopes(requested, executor.scopes) : requested;
  // Who may not approve must not get around approval by asking in a lenient session.
  const mode = requested.includes('approval.resolve') ? sessionMode : 'ask';

  const verdict = judge({ effect, requiredScopes, heldScopes: scopes, mode, tainted });
  if (verdict.verdict === 'deny') {
    return {
      kind: 'refused',
      result: coreResult('denied', `gate.${verdict.layer}`, verdict.remedy),
    };
  }
  if (approval?.status === 'pending') return { kind: 'awaits approval', approval };

  const given = approval?.status === 'approved' ? approval : undefined;
  const stands = given !== undefined && approver?.scopes.includes('approval.resolve') === true;
  if (verdict.verdict === 'ask' && !stands) {
    return { kind: 'needs approval', layer: verdict.layer, voided: given };
  }

  const readings = [...requesters, executor, approver].flatMap((grant) => grant?.readings ?? []);
  const grants = [
    ...new Map(readings.map((read) => [`${read.stream}@${read.revision}`, read])).values(),
  ];
  return {
    kind: 'authorized',
    authorization: { mode, scopes, approvalId: stands ? given.id : null, grants },
  };
}
