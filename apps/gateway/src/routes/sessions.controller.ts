import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiBody, ApiTags } from '@nestjs/swagger';
import { ForkView, OpenedSession, Pin, SessionDetail, SessionView, listOf } from '#libs/contracts';
import { DeleteSession } from '#libs/features/audit';
import { SearchSessions } from '#libs/features/search';
import { assertHasScope, type Caller } from '#libs/identity';
import { ChangeSession, ForkSession, GetPin, OpenSession, RefreshTools } from '#libs/sessions';
import { GetSession, ListSessions } from '#projections';
import { FORK, OPENED_SESSION, SESSION, TOOL, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent, NoFields } from '../http/parameters';
import { NewFork, NewSession, SessionChanges, SessionsQuery } from './sessions.dto';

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
  @Responds(200, listOf(SessionView), 'List sessions, newest first, or search them', {
    description:
      'The list includes the sessions of child runs, which have a `parentRunId`. Read it again when `GET /v1/changes` sends `session.changed`. A shared device gets only those that were opened on it. A search understands word forms and compounds, and takes the last word as possibly unfinished.',
    example: { query: { order: 'spoken' }, answer: pageOf(SESSION) },
  })
  listSessions(@Authenticated() caller: Caller, @Query() choice: SessionsQuery) {
    const { query, page } = choice;
    return query === undefined
      ? this.queries.execute(new ListSessions(caller, page, choice))
      : this.queries.execute(new SearchSessions(caller, query, page, choice));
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

  @Patch(':id')
  @Needs('session.write')
  @Responds(200, SessionView, 'Rename or archive a session, or change its settings', {
    description:
      "A field that is left out stays as it is. The session's stream gets `session.changed`. A stricter mode holds at once, also for a child run. This changes no other session of its family. The answer shows the session, so this also needs `session.read`.",
    example: { body: { title: 'Notes', archived: true }, answer: { ...SESSION, archived: true } },
  })
  async changeSession(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() body: SessionChanges,
  ) {
    assertHasScope(caller, 'session.read');
    await this.commands.execute(new ChangeSession(caller, id, body));
    return this.queries.execute(new GetSession(caller.credential.principalId, id));
  }

  @Post(':id/fork')
  @Needs('session.write')
  @Idempotent()
  @ApiBody({ type: NewFork, required: false })
  @Responds(201, ForkView, 'Fork a session, to retry or to edit a message', {
    description:
      'Fork at the revision before a message, and send it again to the fork. The fork inherits the messages, with copies of their files, and stays tainted or shared. It pins its agent and its tools anew. It outlives the session, so to erase a conversation, delete each session of its `familyId`. This also needs `session.read`.',
    errors: ['fork_incomplete', 'log_incomplete', 'session_deleted'],
    example: { body: { revision: 0 }, answer: FORK },
  })
  async forkSession(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Body() body: NewFork,
    @IdempotencyKey() key?: string,
  ) {
    assertHasScope(caller, 'session.read');
    const { forkId, attachments } = await this.commands.execute(
      new ForkSession(caller, id, body, key),
    );
    const fork = await this.queries.execute(new GetSession(caller.credential.principalId, forkId));
    return { ...fork, attachments };
  }

  @Delete(':id')
  @Needs('session.write')
  @Responds(204, null, 'Erase a session', {
    description:
      'Its messages, runs, files and child sessions are erased for good. Only a record of each call stays, without arguments or output. Its stream ends with `session.deleted`. Cancel an active run first. Its forks stay.',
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
}
