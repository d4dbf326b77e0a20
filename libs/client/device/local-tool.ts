import type { ToolOffer } from '#libs/contracts';
import type { Json, JsonObject } from '#libs/platform/json';

export interface CallContext {
  /** An artifact that is uploaded under this id belongs to the call's session. */
  readonly callId: string;
  /** This aborts on cancellation, at the deadline, on revocation, or if the link stays lost. */
  readonly signal: AbortSignal;
  /** Each text replaces the one before. Call it as often as you like. */
  readonly progress: (text: string) => void;
}

/** Whatever a local tool throws becomes the call's error. */
export interface LocalTool {
  readonly offer: ToolOffer;
  /** The arguments have passed the offer's schema. */
  run(args: JsonObject, context: CallContext): Promise<Json>;
}

/** A tool throws this if it has begun its work, and cannot tell whether that took effect. */
export class OutcomeUnknown extends Error {}
