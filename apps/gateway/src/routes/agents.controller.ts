import { Body, Controller, Get, Param, Put, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import {
  AGENT_NAME,
  AgentView,
  ENGINES,
  MODES,
  OFFLINE_CHOICES,
  listOf,
  type Mode,
  type OfflineChoice,
} from '#libs/contracts';
import { clearance, matchablePattern } from '#libs/engine';
import type { Listing } from '#libs/eventing';
import type { Caller } from '#libs/identity';
import { GetAgent, PublishAgent, type AgentRequest } from '#libs/sessions';
import { ListAgents } from '#projections';
import { Authenticated, Needs } from '../http/access';
import { Conforms, Integer, OneOf, Text, Texts } from '../http/fields';
import { Responds } from '../http/openapi';
import { PageQuery } from '../http/parameters';
import { ForSharedDevices } from '../http/shared-devices';

const limit = z.int().min(1).max(100_000).optional();

class NewAgent {
  @OneOf(ENGINES, {
    optional: true,
    description: '`model` by default. A `worker` is a program of your own.',
  })
  engine?: AgentRequest['engine'];

  @Text({
    optional: true,
    description: '`<provider>/<id>`. By default, what `THROUGHLINE_MODEL` names now.',
  })
  model?: string;

  @Text({ optional: true, maxLength: 200_000 })
  instructions?: string;

  @Conforms(z.array(matchablePattern).max(256), {
    optional: true,
    description: 'The tools that it enables, with `*` for anything. All by default.',
  })
  tools?: string[];

  @Conforms(
    z.strictObject({
      level: clearance.shape.level,
      compartments: z.array(z.string().min(1).max(64)).optional(),
    }),
    {
      optional: true,
      description: "The policy's by default.",
    },
  )
  clearance?: object;

  @Texts({
    format: { pattern: AGENT_NAME, name: "an agent's name" },
    maxItems: 64,
    optional: true,
    description:
      "These agents keep their own tools in its child runs. Any other is also limited to this agent's tools.",
  })
  delegates?: string[];

  @OneOf(MODES, { optional: true, description: 'Applies to sessions that do not set their own.' })
  mode?: Mode;

  @OneOf(OFFLINE_CHOICES, {
    optional: true,
    description: 'Applies to sessions that do not set their own.',
  })
  onDeviceOffline?: OfflineChoice;

  @Conforms(z.strictObject({ stepsPerRun: limit, toolCallsPerRun: limit }), {
    optional: true,
    description: "The deployment's by default.",
  })
  limits?: AgentRequest['limits'];

  get request(): AgentRequest {
    const { engine, model, instructions, tools, delegates, mode, onDeviceOffline, limits } = this;
    const cleared = this.clearance && clearance.parse(this.clearance);
    return {
      engine,
      model,
      instructions,
      tools,
      clearance: cleared,
      delegates,
      mode,
      onDeviceOffline,
      limits,
    };
  }
}

class VersionQuery {
  @Integer(1, 2 ** 31 - 1, { optional: true, description: 'The latest by default.' })
  version?: number;
}

@ApiTags('Agents')
@ForSharedDevices('no resource')
@Controller('v1/agents')
export class AgentsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Get()
  @Needs('session.read', 'admin')
  @Responds(200, listOf(AgentView), 'List the latest version of each agent')
  listAgents(@Query() query: PageQuery): Promise<Listing<AgentView>> {
    return this.queries.execute(new ListAgents(query.page));
  }

  @Get(':name')
  @Needs('session.read', 'admin')
  @Responds(200, AgentView, 'Get a version of an agent')
  getAgent(@Param('name') name: string, @Query() { version }: VersionQuery): Promise<AgentView> {
    return this.queries.execute(new GetAgent(name, version));
  }

  @Put(':name')
  @Needs('admin')
  @Responds(200, AgentView, "Publish an agent's next version, unless its latest says the same")
  publishAgent(
    @Authenticated() caller: Caller,
    @Param('name') name: string,
    @Body() body: NewAgent,
  ): Promise<AgentView> {
    return this.commands.execute(new PublishAgent(caller, name, body.request));
  }
}
