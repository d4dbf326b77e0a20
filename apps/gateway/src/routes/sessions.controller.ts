import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import {
  MessageView,
  OpenedSession,
  Pin,
  RunAccepted,
  SessionDetail,
  SessionView,
  listOf,
} from '#libs/contracts';
import { DeleteSession } from '#libs/features/audit';
import type { Caller } from '#libs/identity';
import { GetPin, ListMessages, OpenSession, RefreshTools, SubmitMessage } from '#libs/sessions';
import { GetSession, ListSessions } from '#projections';
import {
  ACCEPTED,
  AT,
  CALL_LINE,
  IDS,
  MESSAGE,
  MESSAGE_ID,
  OPENED_SESSION,
  SESSION,
  TOOL,
  pageOf,
} from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent, NoFields, PageQuery } from '../http/parameters';
import { NewMessage, NewSession, SessionsQuery } from './sessions.dto';

@ApiTags('Sessions')
@ForSharedDevices('session')
@Controller('v1/sessions')
export class SessionsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Post()
  @Needs('session.write')
  @Idempotent()
  @Responds(201, OpenedSession, 'Open a session', {
    description:
      "The session pins the agent's latest version, and the tools that the caller has scopes for. A device that first attaches later is seen only after a refresh. The session's stream begins with `session.opened`, at revision 0.",
    errors: ['log_incomplete', 'session_deleted'],
    example: { body: { agent: 'direct', title: 'Notes' }, answer: OPENED_SESSION },
  })
  openSession(
    @Authenticated() caller: Caller,
    @Body() body: NewSession,
    @IdempotencyKey() idempotencyKey?: string,
  ) {
    return this.commands.execute(new OpenSession(caller, body, { idempotencyKey }));
  }

  @Get()
  @Needs('session.read')
  @Responds(200, listOf(SessionView), 'List sessions, newest first', {
    description:
      'The list includes the sessions of child runs, which have a `parentRunId`. Read it again when `GET /v1/changes` sends `session.changed`. A shared device gets only those that were opened on it.',
    example: { query: { order: 'spoken' }, answer: pageOf(SESSION) },
  })
  listSessions(@Authenticated() caller: Caller, @Query() query: SessionsQuery) {
    return this.queries.execute(new ListSessions(caller, query.page, query));
  }

  @Get(':id')
  @Needs('session.read')
  @Responds(200, SessionDetail, 'Get a session, with its tools', {
    description:
      "To stay current, follow the session's stream with its `revision` as `after`. If `unseenDevices` is not empty, a refresh would give it more tools.",
    errors: ['log_incomplete'],
    example: { answer: { ...SESSION, tools: [TOOL], unseenDevices: [] } },
  })
  async getSession(@Authenticated() caller: Caller, @Param('id') id: string) {
    const [session, pin] = await Promise.all([
      this.queries.execute(new GetSession(caller.credential.principalId, id)),
      this.queries.execute(new GetPin(caller, id)),
    ]);
    return { ...session, ...pin };
  }

  @Delete(':id')
  @Needs('session.write')
  @Responds(204, null, 'Erase a session', {
    description:
      'Its messages, runs, files and child sessions are erased for good. Only a record of each call stays, without arguments or output. Its stream ends with `session.deleted`. Cancel an active run first.',
    errors: ['active_run_exists'],
    example: {},
  })
  deleteSession(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new DeleteSession(caller, id));
  }

  @Post(':id/tools/refresh')
  @Needs('session.write')
  @Responds(200, Pin, "Pin a session's tools anew, between its runs", {
    description:
      "The session gets the tools that are offered now, within the caller's scopes. Its stream gets `session.tools_refreshed`. This works up to six times a minute.",
    errors: ['active_run_exists', 'log_incomplete'],
    example: { answer: { tools: [TOOL], unseenDevices: [] } },
  })
  refreshTools(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new RefreshTools(caller, id));
  }

  @Post(':id/messages')
  @Needs('run.write')
  @Idempotent()
  @Responds(202, RunAccepted, 'Send a message, which starts a run', {
    description:
      "The answer comes before the agent has done anything, so follow the session's stream. It gets `message.added` and `run.queued`, then the agent's messages and calls, and at last `run.completed`, `run.failed` or `run.cancelled`. On `approval.requested` or `question.asked`, the run waits for a person. A session has one active run, and queues nothing.",
    errors: ['active_run_exists', 'log_incomplete'],
    example: { body: { content: CALL_LINE, timeZone: 'Europe/Berlin' }, answer: ACCEPTED },
  })
  submitMessage(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() body: NewMessage,
    @IdempotencyKey() key?: string,
  ) {
    return this.commands.execute(new SubmitMessage(caller, id, body, key));
  }

  @Get(':id/messages')
  @Needs('session.read')
  @Responds(200, listOf(MessageView), "List a session's messages, oldest first", {
    description:
      'The list has what people and the agent said, and notes. A reply is listed once it is complete. Calls are not messages, so get those with the run.',
    example: { answer: pageOf({ id: MESSAGE_ID, ...MESSAGE, runId: IDS.runs, at: AT }) },
  })
  listMessages(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Query() query: PageQuery,
  ) {
    return this.queries.execute(new ListMessages(credential.principalId, id, query.page));
  }
}
