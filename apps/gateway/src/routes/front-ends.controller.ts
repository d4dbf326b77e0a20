import { Body, Controller, Get, Param, Post, Put, Query, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiBody, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { map } from 'rxjs';
import { NotFound, ThreadView } from '#libs/contracts';
import type { Caller } from '#libs/identity';
import { FindThread } from '#libs/sessions';
import { AgUiRuns } from '../ag-ui/runs';
import { RunAgentInput } from '../ag-ui/input';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { EventStreams } from '../streaming/event-streams';
import { NewSession } from './sessions.dto';

@ApiTags('Your own front end')
@ForSharedDevices('no resource')
@Controller('v1')
export class FrontEndsController {
  constructor(
    private readonly queries: QueryBus,
    private readonly runs: AgUiRuns,
    private readonly streams: EventStreams,
  ) {}

  @Post('ag-ui')
  @Needs('session.read')
  @Responds(
    200,
    'text/event-stream',
    "Run a thread by AG-UI; the query configures a new thread's session",
  )
  runAgent(
    @Authenticated() caller: Caller,
    @Body() input: RunAgentInput,
    @Query() settings: NewSession,
    @Res() reply: FastifyReply,
  ) {
    return this.streams.serve(reply, async (stream) =>
      (await this.runs.open(caller, input, settings, stream)).pipe(map((data) => ({ data }))),
    );
  }

  @Get('threads/:id')
  @Needs('session.read')
  @Responds(200, ThreadView, "Find the session behind a front end's own id for a conversation")
  async findThread(@Authenticated() caller: Caller, @Param('id') id: string) {
    const sessionId = await this.queries.execute(new FindThread(caller, id));
    if (sessionId === undefined) throw new NotFound('thread');
    return { id, sessionId };
  }

  @Put('threads/:id')
  @Needs('session.write')
  @ApiBody({ type: NewSession, required: false })
  @Responds(200, ThreadView, "Open a session for a front end's own id, unless it has one")
  async openThread(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() body: NewSession,
  ) {
    return { id, sessionId: await this.runs.sessionFor(caller, id, body) };
  }
}
