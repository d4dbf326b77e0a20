import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiBody, ApiTags } from '@nestjs/swagger';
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
  @ApiBody({ type: NewSession, required: false })
  @Responds(201, OpenedSession, 'Open a session, which pins its agent and its tools')
  openSession(
    @Authenticated() caller: Caller,
    @Body() body: NewSession,
    @IdempotencyKey() idempotencyKey?: string,
  ) {
    return this.commands.execute(new OpenSession(caller, body, { idempotencyKey }));
  }

  @Get()
  @Needs('session.read')
  @Responds(200, listOf(SessionView), 'List sessions, newest first')
  listSessions(@Authenticated() caller: Caller, @Query() query: SessionsQuery) {
    return this.queries.execute(new ListSessions(caller, query.page, query));
  }

  @Get(':id')
  @Needs('session.read')
  @Responds(
    200,
    SessionDetail,
    'Get a session, its tools, and the devices that it does not see yet',
  )
  async getSession(@Authenticated() caller: Caller, @Param('id') id: string) {
    const [session, pin] = await Promise.all([
      this.queries.execute(new GetSession(caller.credential.principalId, id)),
      this.queries.execute(new GetPin(caller, id)),
    ]);
    return { ...session, ...pin };
  }

  @Delete(':id')
  @Needs('session.write')
  @Responds(204, null, "Erase a session's content, and that of its child runs, between its runs")
  deleteSession(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new DeleteSession(caller, id));
  }

  @Post(':id/tools/refresh')
  @Needs('session.write')
  @Responds(200, Pin, "Pin a session's tools anew, between its runs")
  refreshTools(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new RefreshTools(caller, id));
  }

  @Post(':id/messages')
  @Needs('run.write')
  @Idempotent()
  @Responds(202, RunAccepted, 'Send a message, which starts a run')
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
  @Responds(200, listOf(MessageView), "List a session's messages, oldest first")
  listMessages(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Query() query: PageQuery,
  ) {
    return this.queries.execute(new ListMessages(credential.principalId, id, query.page));
  }
}
