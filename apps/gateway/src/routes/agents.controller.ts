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
import type { Caller } from '#libs/identity';
import { GetAgent, PublishAgent, type AgentRequest } from '#libs/sessions';
import { ListAgents } from '#projections';
import { AGENT, OWN_AGENT, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Conforms, Integer, OneOf, Optional, Text, Texts } from '../http/fields';
import { Responds } from '../http/openapi';
import { PageQuery } from '../http/parameters';

const limit = z.int().min(1).max(100_000).optional();

class NewAgent {
  @Optional('The default is `model`. A `worker` is a program of your own.')
  @OneOf(ENGINES)
  engine?: AgentRequest['engine'];

  @Optional('Write `<provider>/<id>`. The default is the current `THROUGHLINE_MODEL`.')
  @Text()
  model?: string;

  @Optional()
  @Text({ maxLength: 200_000 })
  instructions?: string;

  @Optional('It enables these tools, or by default all. `*` matches anything.')
  @Conforms(z.array(matchablePattern).max(256))
  tools?: string[];

  @Optional('The policy gives the default.')
  @Conforms(
    z.strictObject({
      level: clearance.shape.level,
      compartments: z.array(z.string().min(1).max(64)).optional(),
    }),
  )
  clearance?: z.input<typeof clearance>;

  @Optional(
    "These agents keep their own tools in its child runs. Any other is also limited to this agent's tools.",
  )
  @Texts({ format: { pattern: AGENT_NAME, name: "an agent's name" }, maxItems: 64 })
  delegates?: string[];

  @Optional('A session may override this.')
  @OneOf(MODES)
  mode?: Mode;

  @Optional('A session may override this.')
  @OneOf(OFFLINE_CHOICES)
  onDeviceOffline?: OfflineChoice;

  @Optional('The deployment gives the default.')
  @Conforms(z.strictObject({ stepsPerRun: limit, toolCallsPerRun: limit }))
  limits?: AgentRequest['limits'];
}

class VersionQuery {
  @Optional('The default is the latest.')
  @Integer(1, 2 ** 31 - 1)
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
  @Responds(200, listOf(AgentView), 'List the latest version of each agent', {
    description:
      'All principals share the agents. `default` and `direct` always exist. `direct` needs no model, and proposes the calls that a message spells out.',
    example: { answer: pageOf(AGENT) },
  })
  listAgents(@Query() query: PageQuery) {
    return this.queries.execute(new ListAgents(query.page));
  }

  @Get(':name')
  @Needs('session.read', 'admin')
  @Responds(200, AgentView, 'Get a version of an agent', {
    description:
      'A version never changes, so you may cache it. A session names the version that it pinned as `agentVersion`.',
    example: { query: { version: 1 }, answer: AGENT },
  })
  getAgent(@Param('name') name: string, @Query() { version }: VersionQuery) {
    return this.queries.execute(new GetAgent(name, version));
  }

  @Put(':name')
  @Needs('admin')
  @Responds(200, AgentView, "Publish an agent's next version", {
    description:
      'The body is the whole definition, and nothing carries over from the version before. If the latest version says the same, the answer is that version. Open sessions keep the version that they pinned.',
    example: { path: { name: 'notes' }, body: { engine: 'worker' }, answer: OWN_AGENT },
  })
  publishAgent(
    @Authenticated() caller: Caller,
    @Param('name') name: string,
    @Body() { clearance: given, ...settings }: NewAgent,
  ) {
    const request = { ...settings, clearance: given && clearance.parse(given) };
    return this.commands.execute(new PublishAgent(caller, name, request));
  }
}
