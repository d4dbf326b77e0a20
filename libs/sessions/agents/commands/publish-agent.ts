import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { AGENT_NAME, Forbidden, Invalid, type AgentView } from '#libs/contracts';
import { unknownLabel } from '#libs/engine';
import { Leases, Streams } from '#libs/eventing';
import { authorOf, type Caller } from '#libs/identity';
import { Settings } from '#libs/settings';
import {
  agentViewOf,
  agents,
  configureAgent,
  publishAgent,
  type AgentDefinition,
  type AgentSettings,
} from '../agent';

export interface AgentRequest extends AgentSettings {
  readonly engine?: AgentDefinition['engine'];
  readonly model?: string;
}

/** Publishes the next version, unless the latest is identical. Open sessions keep theirs. */
export class PublishAgent extends Command<AgentView> {
  constructor(
    readonly caller: Caller,
    readonly name: string,
    readonly request: AgentRequest,
  ) {
    super();
  }
}

@CommandHandler(PublishAgent)
export class PublishAgentHandler implements ICommandHandler<PublishAgent> {
  constructor(
    private readonly streams: Streams,
    private readonly settings: Settings,
  ) {}

  async execute({ caller, name, request }: PublishAgent): Promise<AgentView> {
    if (!AGENT_NAME.test(name))
      throw new Invalid(
        "An agent's name must consist of 1 to 64 lower-case letters, digits, _ and -.",
      );
    if (name === 'direct')
      throw new Forbidden(
        'The agent "direct" is built in. Publish yours under another name, with the engine "direct".',
      );
    this.assertFitsPolicy(request);
    const definition = this.definitionOf(request);
    // An agent belongs to the deployment, and to no principal.
    const author = { ...authorOf(caller), principalId: undefined };
    const { state } = await this.streams.decide(agents, name, author, (agent) =>
      publishAgent(agent, { name, definition }),
    );
    const latest = state?.versions.at(-1);
    if (!state || !latest) throw new Error('An agent that was just published has no version.');
    return agentViewOf({ name, version: state.versions.length }, latest);
  }

  private assertFitsPolicy({ clearance = { compartments: [] }, mode = 'ask' }: AgentRequest): void {
    const { definition } = this.settings.policy;
    const unknown = unknownLabel(definition, clearance);
    if (unknown) throw new Invalid(`clearance.${unknown.field} ${unknown.problem}.`);
    if (!definition.modes.includes(mode))
      throw new Invalid(
        `mode ${mode} is forbidden by the policy. Use ${definition.modes.join(' or ')}.`,
      );
  }

  private definitionOf({ engine = 'model', model, ...settings }: AgentRequest): AgentDefinition {
    if (engine !== 'model') {
      if (model !== undefined) throw new Invalid(`model has no meaning for the engine ${engine}.`);
      return { ...settings, engine };
    }
    const { models } = this.settings;
    const name = model ?? models.configured;
    if (name === undefined)
      throw new Invalid(
        'model is required, since THROUGHLINE_MODEL is not set. For an agent that runs outside the core, set engine to "worker".',
      );
    const problem = models.problemWith(name);
    if (problem) throw new Invalid(`model ${problem}`);
    return { ...settings, engine, model: name };
  }
}

/** Runs at every start, so that `direct` exists and `default` has the configured model. */
export class ConfigureAgents extends Command<void> {}

@CommandHandler(ConfigureAgents)
export class ConfigureAgentsHandler implements ICommandHandler<ConfigureAgents> {
  constructor(
    private readonly streams: Streams,
    private readonly settings: Settings,
    private readonly leases: Leases,
  ) {}

  async execute(): Promise<void> {
    const author = { actor: this.leases.actor, correlationId: null };
    const models = { direct: undefined, default: this.settings.models.configured };
    for (const [name, model] of Object.entries(models))
      await this.streams.decide(agents, name, author, (agent) =>
        configureAgent(agent, { name, model }),
      );
  }
}
