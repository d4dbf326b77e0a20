import type { CallResult, Origin, Scope, Suspension, Tool } from '#libs/contracts';
import type { Run, Session } from '#libs/engine';
import type { Author } from '#libs/eventing';
import type { JsonObject } from '#libs/platform/json';

/** An invocation is a dispatched call that has just been authorized once more. */
export interface Invocation<Arguments = JsonObject> {
  readonly session: Session;
  readonly run: Run;
  readonly callId: string;
  readonly tool: Tool;
  /** The arguments have passed the tool's schema. */
  readonly arguments: Arguments;
  /** These scopes of the run's stamp are still held by all who take part. */
  readonly scopes: readonly Scope[];
  /** The signal aborts at the call's deadline, and when the worker loses the run. */
  readonly signal: AbortSignal;
  readonly progress: (text: string) => void;
}

/** Returns the author of what a call writes to streams other than its session's. */
export function authorIn({
  session,
  run,
  callId,
}: Invocation<unknown>): Required<Author> & { actor: Origin } {
  return {
    actor: { kind: 'agent', id: session.agent.name },
    principalId: session.principalId,
    correlationId: run.id,
    causationId: callId,
  };
}

/** A call was made and has no answer. The message says why. */
export class Unanswered extends Error {}

/** Makes calls from within the core, where their effect lies outside the session's stream. */
export interface Performer<Arguments = JsonObject> {
  perform(invocation: Invocation<Arguments>): Promise<CallResult | Suspension>;
}
