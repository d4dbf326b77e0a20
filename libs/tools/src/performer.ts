import type { JsonObject } from '#libs/json';
import type { CallResult, Run, Session, Suspension } from '#libs/sessions';
import type { Tool } from './tool';

/** A call that is dispatched, and has just been authorized once more. */
export interface Errand {
  readonly session: Session;
  readonly run: Run;
  readonly callId: string;
  readonly tool: Tool;
  readonly arguments: JsonObject;
  /** Aborts at the call's deadline, and when the worker loses the run. */
  readonly signal: AbortSignal;
  readonly progress: (text: string) => void;
}

/** Thrown for a call that was made and has no answer. The message says why. */
export class Unanswered extends Error {}

/** Makes calls from within the core, where their effect lies outside the session's stream. */
export interface Performer {
  perform(errand: Errand): Promise<CallResult | Suspension>;
}
