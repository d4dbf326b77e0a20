import { Body, Controller, Get, Param, Post, Put, Query, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { map } from 'rxjs';
import { NotFound, ThreadView } from '#libs/contracts';
import type { Caller } from '#libs/identity';
import { FindThread } from '#libs/sessions';
import { AgUiStream } from '../ag-ui/frames';
import { AgUiRuns } from '../ag-ui/runs';
import { RunAgentInput } from '../ag-ui/input';
import { GREETING, IDS } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { EventStreams } from '../streaming/event-streams';
import { NewSession, TitledSession } from './sessions.dto';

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
  @Responds(200, AgUiStream, 'Run a thread by AG-UI', {
    description:
      "Only the newest message counts, and the query configures a new thread's session. The stream ends when the run ends or needs a person, who answers in the `resume` of another request. A request with nothing new joins the thread as it stands. Disconnecting does not stop the run.",
    errors: [
      'not_found',
      'active_run_exists',
      'idempotency_key_reused',
      'log_incomplete',
      'session_deleted',
    ],
    example: {
      query: { agent: 'direct' },
      body: { threadId: IDS.threads, runId: 'turn-1', messages: [GREETING] },
      answer: [
        {
          data: {
            type: 'RUN_STARTED',
            threadId: IDS.threads,
            runId: 'turn-1',
            metadata: { sessionId: IDS.sessions },
          },
        },
        { data: { type: 'MESSAGES_SNAPSHOT', messages: [GREETING] } },
      ],
    },
  })
  runAgent(
    @Authenticated() caller: Caller,
    @Body() input: RunAgentInput,
    @Query() settings: TitledSession,
    @Res() reply: FastifyReply,
  ) {
    return this.streams.serve(reply, async (stream) =>
      (await this.runs.open(caller, input, settings, stream)).pipe(map((data) => ({ data }))),
    );
  }

  @Get('threads/:id')
  @Needs('session.read')
  @Responds(200, ThreadView, "Find the session behind a front end's own id for a conversation", {
    description:
      "A thread's id is the same on all of a principal's devices, except shared ones. A session's id works as a thread's too.",
    example: { answer: { id: IDS.threads, sessionId: IDS.sessions } },
  })
  async findThread(@Authenticated() caller: Caller, @Param('id') id: string) {
    const sessionId = await this.queries.execute(new FindThread(caller, id));
    if (sessionId === undefined) throw new NotFound('thread');
    return { id, sessionId };
  }

  @Put('threads/:id')
  @Needs('session.write')
  @Responds(200, ThreadView, "Open a session for a front end's own id, unless it has one", {
    description:
      'The body counts only when the session is opened, so a repeat gets the same session whatever it says. Use the `sessionId` with the other routes.',
    errors: ['idempotency_key_reused', 'log_incomplete', 'session_deleted'],
    example: { body: { agent: 'direct' }, answer: { id: IDS.threads, sessionId: IDS.sessions } },
  })
  async openThread(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() body: NewSession,
  ) {
    return { id, sessionId: await this.runs.sessionFor(caller, id, body) };
  }
}
