import type { Json, JsonObject } from '#libs/json';
import type { ToolOffer } from '#libs/protocol';

/** A tool that this machine lends. What it throws becomes the call's error. */
export interface LocalTool {
  readonly offer: ToolOffer;
  /** The arguments have passed the offer's schema. */
  run(args: JsonObject, signal: AbortSignal): Promise<Json>;
}
