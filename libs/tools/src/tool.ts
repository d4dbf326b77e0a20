import { contractOf } from '#libs/devices';
import type { JsonObject } from '#libs/json';
import type { Effect, Scope, ToolOffer } from '#libs/protocol';

/** A tool as a session pins it. */
export interface Tool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly effect: Effect;
  readonly idempotent: boolean;
  readonly requiredScopes: readonly Scope[];
  /** Null for a tool of the core itself. */
  readonly device: {
    readonly id: string;
    /** The device's own name for the tool. */
    readonly tool: string;
    readonly contract: string;
    readonly timeoutMs: number | null;
  } | null;
}

const DEVICE_SCOPES: Record<Effect, Scope> = {
  read: 'workspace.read',
  write: 'workspace.write',
  execute: 'sandbox.execute',
  network: 'sandbox.execute',
};

export function deviceTool(device: { id: string; slug: string }, offer: ToolOffer): Tool {
  const { name, description, inputSchema, effect, idempotent = false, timeoutMs = null } = offer;
  return {
    name: `device.${device.slug}.${name}`,
    description,
    inputSchema,
    effect,
    idempotent,
    requiredScopes: [DEVICE_SCOPES[effect]],
    device: { id: device.id, tool: name, contract: contractOf(offer), timeoutMs },
  };
}
