import { z } from 'zod';
import { digestOf, isJsonObject, type Json, type JsonObject } from '#libs/json';
import { MAX_CALL_TIMEOUT_MS, MAX_TOOLS_PER_DEVICE } from './limits';
import { EFFECTS } from './vocabulary';

export const DEVICE_LINK_PATH = '/v1/device-link';

export const CloseCode = {
  goingAway: 1001,
  tryAgainLater: 1013,
  badFrame: 4400,
  badToken: 4401,
  revoked: 4403,
  replaced: 4409,
} as const;

// Frames come out of `parseJson`, so their members are JSON already and pass through uncopied.
const json = z.custom<Json>();
const jsonObject = z.custom<JsonObject>(isJsonObject, 'expected an object');

export const toolOffer = z.strictObject({
  name: z.string().regex(/^[\w.-]{1,128}$/, 'expected 1 to 128 letters, digits, _ . or -'),
  description: z.string().default(''),
  inputSchema: jsonObject,
  effect: z.enum(EFFECTS),
  idempotent: z.boolean().optional(),
  timeoutMs: z.int().min(1).max(MAX_CALL_TIMEOUT_MS).optional(),
});

/** A tool as its device describes it. */
export type ToolOffer = z.infer<typeof toolOffer>;

const callId = z.string().max(200);

export const deviceFrame = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('hello'),
    token: z.string(),
    tools: z.array(toolOffer).max(MAX_TOOLS_PER_DEVICE),
    /** Calls of earlier links for which the device has had neither `ack` nor `cancel`. */
    unsettled: z.array(callId).optional(),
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

export const coreFrame = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('ready'),
    deviceId: z.string(),
    /** How long the core waits for a device that has lost its link during a call. */
    graceSeconds: z.number().optional(),
  }),
  z.object({
    type: z.literal('call'),
    callId,
    tool: z.string(),
    arguments: jsonObject,
    argumentsDigest: z.string(),
    deadline: z.string(),
  }),
  z.object({ type: z.literal('ack'), callId }),
  z.object({ type: z.literal('cancel'), callId }),
]);

export type DeviceFrame = z.infer<typeof deviceFrame>;
export type HelloFrame = Extract<DeviceFrame, { type: 'hello' }>;
export type ResultFrame = Extract<DeviceFrame, { type: 'result' }>;
export type CoreFrame = z.infer<typeof coreFrame>;
export type CallFrame = Extract<CoreFrame, { type: 'call' }>;

/** A tool that may run again without harm. Any other call that lacks a result is `uncertain`. */
export function isRepeatable({
  effect,
  idempotent,
}: Pick<ToolOffer, 'effect' | 'idempotent'>): boolean {
  return effect === 'read' || idempotent === true;
}

/** What a session relies on when it pins a tool. A new description or timeout leaves it intact. */
export function contractOf({ name, inputSchema, effect, idempotent = false }: ToolOffer): string {
  return digestOf({ name, inputSchema, effect, idempotent });
}
