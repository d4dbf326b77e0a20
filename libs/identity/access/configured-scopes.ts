import { Invalid, type Scope } from '#libs/contracts';
import type { Settings } from '#libs/settings';

/** Nobody is given a scope of an MCP server that is not configured, though some may still have it. */
export function assertConfigured(settings: Settings, granted: readonly Scope[]): void {
  const unknown = granted.find((scope) => !settings.scopes.includes(scope));
  if (unknown)
    throw new Invalid(`scopes holds "${unknown}", but no such MCP server is configured.`);
}

/** A replacement grants only these, so whatever it keeps or removes needs no check. */
export function addedScopes(current: readonly Scope[], wanted: readonly Scope[]): Scope[] {
  return wanted.filter((scope) => !current.includes(scope));
}
