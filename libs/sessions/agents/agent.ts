import { z } from 'zod';
import {
  AgentRef,
  AgentView,
  Permit,
  declareStream,
  event,
  type EventOf,
  type Infer,
} from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';
import { digestOf } from '#libs/platform/json';

const AgentSettings = AgentView.omit({
  name: true,
  version: true,
  publishedAt: true,
  engine: true,
  model: true,
}).extend({ clearance: Permit.shape.clearance.unwrap().optional() });
export type AgentSettings = Infer<typeof AgentSettings>;

const AgentDefinition = z.discriminatedUnion('engine', [
  AgentSettings.extend({ engine: z.enum(['direct', 'worker']), model: z.never().optional() }),
  AgentSettings.extend({
    engine: z.literal('model'),
    model: z.string().describe('Only the engine `model` has one.'),
  }),
]);
export type AgentDefinition = Infer<typeof AgentDefinition>;

const AGENT_STREAM = declareStream('agent-<name>', 'It holds the versions of one agent.', {
  'agent.published': event('A version was published. It never changes.', {
    ...AgentRef.shape,
    definition: AgentDefinition,
  }),
});
export type AgentEvent = EventOf<typeof AGENT_STREAM>;

export interface AgentVersion {
  readonly definition: AgentDefinition;
  readonly publishedAt: string;
}

export interface Agent {
  /** Version n is at index n - 1. A version never changes, so a session can pin its number. */
  readonly versions: readonly AgentVersion[];
  /** This is the model that the configuration, and not an admin, last gave the agent. */
  readonly configuredModel: string | null;
}

export const agents: Aggregate<Agent, AgentEvent> = {
  category: 'agent',
  foldVersion: 2,
  events: new Catalogue(AGENT_STREAM),
  evolve: (agent, { data: { definition }, at, actor }) => ({
    versions: [...(agent?.versions ?? []), { definition, publishedAt: at }],
    configuredModel: (actor?.kind === 'worker' ? definition.model : agent?.configuredModel) ?? null,
  }),
};

export function publishAgent(
  agent: Agent | undefined,
  { name, definition }: { name: string; definition: AgentDefinition },
): AgentEvent[] {
  if (digestOf(agent?.versions.at(-1)?.definition ?? null) === digestOf(definition)) return [];
  return [nextVersion(agent, name, definition)];
}

/** A new configured model makes a new version, which keeps all else that an admin has set. */
export function configureAgent(
  agent: Agent | undefined,
  { name, model }: { name: string; model: string | undefined },
): AgentEvent[] {
  if (agent?.configuredModel === (model ?? null)) return [];
  const engine =
    model === undefined
      ? { engine: 'direct' as const, model }
      : { engine: 'model' as const, model };
  return [nextVersion(agent, name, { ...agent?.versions.at(-1)?.definition, ...engine })];
}

function nextVersion(
  agent: Agent | undefined,
  name: string,
  definition: AgentDefinition,
): AgentEvent {
  const version = (agent?.versions.length ?? 0) + 1;
  return { type: 'agent.published', data: { name, version, definition } };
}

export function agentViewOf(
  { name, version }: AgentRef,
  { definition, publishedAt }: AgentVersion,
): AgentView {
  return { name, version, publishedAt, ...definition };
}
