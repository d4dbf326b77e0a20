import type { Recorded } from '#libs/event-store';
import type { ToolView } from '#libs/protocol';
import type { SessionEvent } from '#libs/sessions';

/** What an agent may use to take one step. It keeps no state: the log has all there is to know. */
export interface Turn {
  readonly tools: readonly ToolView[];
  /** The events of the run so far. */
  readonly run: () => Promise<readonly SessionEvent[]>;
  /** The events of the whole session. */
  readonly history: () => AsyncIterable<Recorded<SessionEvent>>;
  /** Shows the next piece of the reply to whoever is watching. */
  readonly draft: (text: string) => void;
  readonly signal: AbortSignal;
}

/** Ends the run as `FAILED`. The message is for the user, and stays out of the logs. */
export class AgentFailure extends Error {
  constructor(
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }
}
