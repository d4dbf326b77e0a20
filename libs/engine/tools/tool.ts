import {
  DEVICE_TOOL_SCOPES,
  contractOf,
  mcpScope,
  type Tool,
  type ToolBinding,
  type ToolOffer,
} from '#libs/contracts';
import type { Policy } from '../policy/policy';

export function deviceTool({ id, slug }: { id: string; slug: string }, offer: ToolOffer): Tool {
  return {
    ...offered(`device.${slug}`, offer),
    requiredScopes: [DEVICE_TOOL_SCOPES[offer.effect], ...(offer.needs ?? [])],
    device: { id, ...bindingOf(offer) },
    // The device fetches artifacts with its own token, which reaches all of the principal's.
    ...(offer.needs?.includes('artifact.read') && { personal: true }),
  };
}

export function serverTool(name: string, offer: ToolOffer): Tool {
  return {
    ...offered(`mcp.${name}`, offer),
    requiredScopes: [mcpScope(name, offer.effect)],
    device: null,
    server: { name, ...bindingOf(offer) },
  };
}

function offered(source: string, offer: ToolOffer): Omit<Tool, 'requiredScopes' | 'device'> {
  const { name, description, inputSchema, effect, idempotent = false } = offer;
  return { name: `${source}.${name}`, description, inputSchema, effect, idempotent };
}

function bindingOf(offer: ToolOffer): ToolBinding {
  return { tool: offer.name, contract: contractOf(offer), timeoutMs: offer.timeoutMs ?? null };
}

/** Returns the tool as the policy classifies it. The pin keeps what the tool's source declared. */
export function classified(tool: Tool, policy: Policy): Tool {
  const effect = policy.effectOf(tool.name, tool.effect);
  const needed = tool.server
    ? mcpScope(tool.server.name, effect)
    : tool.device && DEVICE_TOOL_SCOPES[effect];
  const requiredScopes = needed ? tool.requiredScopes.with(0, needed) : tool.requiredScopes;
  return { ...tool, effect, requiredScopes };
}
