import { EFFECTS, type Effect } from './enumerations';

/** Every deployment has these scopes. Each MCP server in its configuration adds one per effect. */
export const SCOPES = [
  'session.read',
  'session.write',
  'run.read',
  'run.write',
  'run.cancel',
  'approval.read',
  'approval.resolve',
  'artifact.read',
  'artifact.write',
  'workspace.read',
  'workspace.write',
  'sandbox.execute',
  'skill.write',
  'demo.write',
  'knowledge.write',
] as const;
export type Scope = (typeof SCOPES)[number] | `mcp.${string}.${Effect}`;

export const MCP_SERVER_NAME = '[A-Za-z0-9_-]{1,32}';
const MCP_SCOPE = new RegExp(`^mcp\\.${MCP_SERVER_NAME}\\.(${EFFECTS.join('|')})$`);

export const DEVICE_TOOL_SCOPES: Readonly<Record<Effect, Scope>> = {
  read: 'workspace.read',
  write: 'workspace.write',
  execute: 'sandbox.execute',
  network: 'sandbox.execute',
};

/** A device's tool may also need these, if it moves a file to or from the core. */
export const ARTIFACT_SCOPES = ['artifact.read', 'artifact.write'] as const;

export function mcpScope(server: string, effect: Effect): Scope {
  return `mcp.${server}.${effect}`;
}

/** This checks only the form, since only the core knows which MCP servers are configured. */
export function isScope(text: unknown): text is Scope {
  return typeof text === 'string' && (MCP_SCOPE.test(text) || SCOPES.some((it) => it === text));
}

/** Returns the scopes that all the sets hold, once each and in the vocabulary's order. */
export function commonScopes(
  first: readonly Scope[],
  ...others: readonly (readonly Scope[])[]
): Scope[] {
  const ofServers = first.filter((scope) => scope.startsWith('mcp.'));
  const ordered = ofServers.length > 0 ? [...SCOPES, ...new Set(ofServers.sort())] : SCOPES;
  return ordered.filter(
    (scope) => first.includes(scope) && others.every((set) => set.includes(scope)),
  );
}

/** By default a shared device may converse, but may neither approve calls nor use tools. */
export const SHARED_SCOPES: readonly Scope[] = [
  'session.read',
  'session.write',
  'run.read',
  'run.write',
  'run.cancel',
  'approval.read',
  'artifact.read',
  'artifact.write',
];

export const GUEST_SCOPES: readonly Scope[] = ['session.write', 'run.write', 'run.cancel'];
