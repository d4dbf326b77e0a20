import { Catalogue } from '#libs/event-store';
import type { Aggregate } from '#libs/eventing';
import { digestOf } from '#libs/json';
import type { Permit } from '#libs/policy';

export type AgentDefinition = Partial<Permit> &
  (
    | { readonly engine: 'direct' }
    | { readonly engine: 'model'; readonly model: string; readonly instructions: string }
  );

export interface AgentEvent {
  type: 'agent.published';
  data: { name: string; version: number; definition: AgentDefinition };
}

/** Version n is at index n - 1. A version never changes, so a session can pin its number. */
export type AgentVersionList = readonly AgentDefinition[];

export const agents: Aggregate<AgentVersionList, AgentEvent> = {
  category: 'agent',
  foldVersion: 1,
  events: new Catalogue<AgentEvent>({ 'agent.published': [] }),
  evolve: (versions = [], { data }) => [...versions, data.definition],
};

export function publishAgent(
  versions: AgentVersionList = [],
  { name, definition }: { name: string; definition: AgentDefinition },
): AgentEvent[] {
  if (digestOf(versions.at(-1) ?? null) === digestOf(definition)) return [];
  return [{ type: 'agent.published', data: { name, version: versions.length + 1, definition } }];
}
