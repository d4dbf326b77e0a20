import type { CallResult, SessionEvent, Suspension, Tool } from '#libs/contracts';
import type { JsonObject } from '#libs/platform/json';
import { abandonCall } from '../decisions/calls';
import type { Call, Run } from '../runs/run';
import type { SessionContext } from '../runs/session';
import type { Ruling } from './authorize';

interface Lender {
  readonly id: string;
  readonly revoked: boolean;
  readonly link: { readonly epoch: number } | null;
  readonly contracts: readonly string[];
  readonly detachedAt?: string | null;
  readonly droppedByCore?: boolean;
}

/** An assessed call names a known tool, has valid arguments, and carries the gate's current ruling. */
export interface Assessed {
  readonly call: Call;
  readonly tool: Tool;
  readonly arguments: JsonObject;
  readonly device: Lender | undefined;
  readonly ruling: Ruling;
}

export type Assessment = Assessed | { readonly call: Call; readonly rejection: CallResult };

type TimeLimit = `${'approvalTtl' | 'callTimeout' | 'handOffTtl' | 'linkGrace'}Seconds`;

export interface PipelineContext {
  readonly session: SessionContext;
  readonly run: Run;
  readonly limits: Readonly<Record<TimeLimit, number>>;
  readonly now: Date;
}

/** A move is what happens to a call now. A call that `stays` is open, and holds up later ones. */
export interface Move {
  readonly events: readonly SessionEvent[];
  readonly stays?: 'queued' | 'in flight' | 'suspended' | Suspension;
  /** These are stored only if the run is suspended for this call, so polling stores nothing. */
  readonly ifSuspended?: readonly SessionEvent[];
}

export function endMove(run: Run, call: Call, why: CallResult): Move {
  return { events: abandonCall(run, call, why) };
}

export function instantAfter(now: Date, ms: number): string {
  return new Date(now.getTime() + ms).toISOString();
}
