import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import { AGENT_NAME, Forbidden, Invalid, NotFound, type AgentView } from '#libs/contracts';
import { unknownLabel } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { authorOf, type Caller } from '#libs/identity';
import { Settings } from '#libs/settings';
import {
  agentViewOf,
  agents,
  publishAgent,
  type AgentDefinition,
  type AgentSettings,
} from './agent';
import { AgentDirectory } from './directory';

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

export class GetAgent extends Query<AgentView> {
  constructor(
    readonly name: string,
    readonly version?: number,
  ) {
    super();
  }
}

@QueryHandler(GetAgent)
export class GetAgentHandler implements IQueryHandler<GetAgent> {
  constructor(private readonly directory: AgentDirectory) {}

  async execute({ name, version: wanted }: GetAgent): Promise<AgentView> {
    const versions = await this.directory.versionsOf(name);
    const version = wanted ?? versions.length;
    const found = versions[version - 1];
    if (!found) throw new NotFound(versions.length > 0 ? 'version of this agent' : 'agent');
    return agentViewOf({ name, version }, found);
  }
}
