import type { Grant } from '#libs/identity';
import type { Permit } from '#libs/policy';
import type { OfflineChoice, Pin, ToolView } from '#libs/protocol';
import type { AgentRef } from './events';

export abstract class AgentVersions {
  /** Refuses a name that no agent has. */
  abstract latest(name: string): Promise<AgentRef>;
  abstract permitOf(agent: AgentRef): Promise<Permit>;
}

export abstract class ToolPinning {
  /** Stores the set of tools that the opener may be offered now, and answers its id. */
  abstract pin(opener: Grant, onDeviceOffline: OfflineChoice): Promise<string>;
  abstract describe(toolSetId: string): Promise<ToolView[]>;
  /** The set, and what a refresh by this viewer would add to it. */
  abstract compare(toolSetId: string, viewer: Grant): Promise<Pin>;
}
