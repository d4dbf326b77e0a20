import type { JsonObject } from '#libs/json';
import type { Policy } from '#libs/policy';
import {
  DEVICE_TOOL_SCOPES,
  contractOf,
  type Effect,
  type Scope,
  type ToolOffer,
} from '#libs/protocol';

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

export function deviceTool(device: { id: string; slug: string }, offer: ToolOffer): Tool {
  const { name, description, inputSchema, effect, idempotent = false, timeoutMs = null } = offer;
  return {
    name: `device.${device.slug}.${name}`,
    description,
    inputSchema,
    effect,
    idempotent,
    requiredScopes: [DEVICE_TOOL_SCOPES[effect]],
    device: { id: device.id, tool: name, contract: contractOf(offer), timeoutMs },
  };
}

/** The tool as the policy classifies it. The pin keeps what its source declared. */
export function classified(tool: Tool, policy: Policy): Tool {
  const effect = policy.effectOf(tool.name, tool.effect);
  const requiredScopes = tool.device ? [DEVICE_TOOL_SCOPES[effect]] : tool.requiredScopes;
  return { ...tool, effect, requiredScopes };
}
