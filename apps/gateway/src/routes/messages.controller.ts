import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { MessageView, RunAccepted, listOf } from '#libs/contracts';
import type { Caller } from '#libs/identity';
import { ListMessages, SubmitMessage } from '#libs/sessions';
import { ACCEPTED, AT, CALL_LINE, IDS, MESSAGE, MESSAGE_ID, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent, PageQuery } from '../http/parameters';
import { NewMessage } from './sessions.dto';

@ApiTags('Sessions')
@ForSharedDevices('session')
@Controller('v1/sessions')
export class MessagesController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Post(':id/messages')
  @Needs('run.write')
  @Idempotent()
  @Responds(202, RunAccepted, 'Send a message, which starts or steers a run', {
    description:
      "The answer comes before the agent has done anything, so follow the session's stream. It gets `message.added` and `run.queued`, then the agent's messages and calls, and at last `run.completed`, `run.failed` or `run.cancelled`. On `approval.requested` or `question.asked`, the run waits for a person. A session has one active run, and queues nothing. A message that steers gets that run's id, and the run cannot complete before its agent has read the message.",
    errors: ['active_run_exists', 'fork_incomplete', 'log_incomplete'],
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
    example: {
      answer: pageOf({ id: MESSAGE_ID, revision: 1, ...MESSAGE, runId: IDS.runs, at: AT }),
    },
  })
  listMessages(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Query() query: PageQuery,
  ) {
    return this.queries.execute(new ListMessages(credential.principalId, id, query.page));
  }
}
