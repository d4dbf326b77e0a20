import type {
  Attachment,
  Compaction,
  ModelEvent,
  Situation,
  Tokens,
  ToolView,
  Trust,
  WarningCode,
} from '#libs/contracts';
import type { NumberedEvent } from '#libs/engine';
import type { Limits, Model } from '#libs/settings';

export interface AgentInstructions {
  readonly instructions?: string;
  readonly delegates?: readonly string[];
}

export type Summary = Omit<Compaction, 'keepsFrom'>;

export interface Transcript {
  /** The summary replaces everything before the events. */
  readonly summary: Summary | undefined;
  readonly events: AsyncIterable<NumberedEvent> | Iterable<NumberedEvent>;
}

/** One attempt at a reply. Whoever is watching sees each piece as it is written. */
export interface DraftWriter {
  readonly messageId: string;
  readonly write: (text: string) => void;
}

/** Tells the person that the model was not given something. */
export interface Warning {
  readonly code: WarningCode;
  readonly text: string;
}

export type FileContents = Readonly<
  | { kind: 'text'; text: string; trust: Trust; extractedFrom?: string; warning?: string }
  | { kind: 'image'; mediaType: string; data: Uint8Array; trust: Trust }
  | { kind: 'unreadable'; reason: string }
>;

export interface Files {
  read(id: string): Promise<FileContents>;
  /** Returns undefined if the store refuses the text. */
  keep(name: string, text: string, trust: Trust): Promise<Attachment | undefined>;
}

/** Records what a request used, which is nothing if the provider did not accept it. */
export type RecordUsage = (tokens: Tokens | undefined) => Promise<void>;

/** Everything that one step of a model may use. It keeps no state, because all state is in the log. */
export interface Turn {
  readonly sessionId: string;
  readonly runId: string;
  readonly tools: readonly ToolView[];
  readonly situation: Situation;
  /** A device that works offline has no artifacts. */
  readonly files?: Files;
  readonly signal: AbortSignal;
  transcript(): Promise<Transcript>;
  draft(): DraftWriter;
  record(event: ModelEvent): Promise<void>;
  warn(warning: Warning): Promise<void>;
  compact(summary: string, keepsFrom: number): Promise<void>;
  /**
   * Waits until the budget has room for a request, and throws if it never will. A device's own
   * model has no budget, and no meter.
   */
  admit?(estimate: Tokens): Promise<RecordUsage>;
  /** Tells the person that a rate limit holds the run up until this time. */
  announceDelay?(until: Date): Promise<void>;
}

/** A single request needs only this much of a step's context. */
export interface RequestContext extends Omit<StepContext, 'turn'> {
  readonly turn: Pick<Turn, 'sessionId' | 'signal' | 'admit' | 'announceDelay'> &
    Partial<Pick<Turn, 'draft'>>;
}

export interface StepContext {
  readonly model: Model;
  readonly limits: Limits;
  readonly turn: Turn;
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
