import { z } from 'zod';
import { digestOf, isJsonObject, type Json, type JsonObject } from '#libs/platform/json';
import { EFFECTS } from './vocabulary/enumerations';
import {
  MAX_CALL_TIMEOUT_MS,
  MAX_TOOLS_PER_DEVICE,
  MAX_UNSTARTED_LINKS,
} from './vocabulary/limits';
import { ARTIFACT_SCOPES } from './vocabulary/scopes';

// Frames come out of `parseJson`, so their members are JSON already and pass through uncopied.
const json = z.custom<Json>();
const jsonObject = z.custom<JsonObject>(isJsonObject, 'expected an object');

/** The length is checked first, since each bad item of a long list would allocate a Zod issue. */
function listOfAtMost<Item>(max: number, item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(z.unknown()).max(max).pipe(z.array(item));
}

export const toolOffer = z.strictObject({
  name: z.string().regex(/^[\w.-]{1,128}$/, 'expected 1 to 128 letters, digits, _ . or -'),
  description: z.string().default(''),
  inputSchema: jsonObject,
  effect: z.enum(EFFECTS),
  idempotent: z.boolean().optional(),
  timeoutMs: z.int().min(1).max(MAX_CALL_TIMEOUT_MS).optional(),
  /** A call needs these scopes besides that of its effect. */
  needs: listOfAtMost(ARTIFACT_SCOPES.length, z.enum(ARTIFACT_SCOPES)).optional(),
});

export type ToolOffer = z.infer<typeof toolOffer>;

const callId = z.string().max(200);

const MAX_UNSETTLED = 25_000;

/** On the links with these epochs, the device had the call and certainly did not start it. */
const unstartedOn = listOfAtMost(MAX_UNSTARTED_LINKS, z.int()).optional();

export const deviceFrame = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('hello'),
    token: z.string(),
    tools: listOfAtMost(MAX_TOOLS_PER_DEVICE, toolOffer),
    /** The device has not heard that these earlier calls ended, or still holds their results. */
    unsettled: listOfAtMost(MAX_UNSETTLED, callId).optional(),
  }),
  z.strictObject({ type: z.literal('confirm'), callId, unstartedOn }),
  z.strictObject({
    type: z.literal('unstarted'),
    callId,
    unstartedOn,
    /** The journal has an entry for each call that the core proposed after this, and the device started. */
    completeSince: z.string().max(40),
  }),
  z.strictObject({ type: z.literal('progress'), callId, text: z.string() }),
  z.discriminatedUnion('ok', [
    z.strictObject({
      type: z.literal('result'),
      callId,
      ok: z.literal(true),
      output: json.optional(),
    }),
    z.strictObject({
      type: z.literal('result'),
      callId,
      ok: z.literal(false),
      error: json.optional(),
      /** The device began the call and does not know how it ended. */
      uncertain: z.boolean().optional(),
    }),
  ]),
]);

export type DeviceFrame = z.infer<typeof deviceFrame>;
export type HelloFrame = Extract<DeviceFrame, { type: 'hello' }>;
export type ConfirmFrame = Extract<DeviceFrame, { type: 'confirm' }>;
export type UnstartedFrame = Extract<DeviceFrame, { type: 'unstarted' }>;
export type ResultFrame = Extract<DeviceFrame, { type: 'result' }>;

export interface CallFrame {
  readonly type: 'call';
  readonly callId: string;
  readonly tool: string;
  readonly arguments: JsonObject;
  readonly argumentsDigest: string;
  readonly deadline: string;
  readonly proposedAt?: string;
  /** False forbids a second run whatever the device declared, since a policy can reclassify a tool. */
  readonly repeatable?: boolean;
  /** The core answers a `confirm` for this call. */
  readonly confirmable?: true;
}

export type CoreFrame =
  | {
      readonly type: 'ready';
      readonly deviceId: string;
      /** The core waits this long for a device that has lost its link during a call. */
      readonly graceSeconds?: number;
      readonly epoch?: number;
      /** This is by the core's clock, and precedes every call that is dispatched to this link. */
      readonly at?: string;
    }
  | CallFrame
  /** The call has this much time left, which is 0 if it must not start. */
  | { readonly type: 'confirmation'; readonly callId: string; readonly remainingMs: number }
  /** The core tells a device that may work offline to ask for its delegation. */
  | { readonly type: 'delegation' }
  | { readonly type: 'ack' | 'cancel' | 'inquiry'; readonly callId: string };

/** Digests what a session relies on when it pins a tool. The description and timeout do not count. */
export function contractOf(offer: ToolOffer): string {
  const { name, inputSchema, effect, idempotent = false, needs } = offer;
  return digestOf({ name, inputSchema, effect, idempotent, needs });
}
