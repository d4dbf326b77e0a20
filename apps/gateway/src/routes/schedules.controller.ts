import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { Occurrence, SENDER_TRUSTS, ScheduleView, listOf, type Trust } from '#libs/contracts';
import {
  CreateSchedule,
  DeleteSchedule,
  GetSchedule,
  SetScheduleStatus,
} from '#libs/features/schedules';
import { authorOf, type Caller } from '#libs/identity';
import { ListOccurrences, ListSchedules } from '#projections';
import { Authenticated, Needs } from '../http/access';
import { Described, OneOf, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent, NoFields, PageQuery } from '../http/parameters';
import { SessionOptions } from './sessions.dto';

class NewSchedule extends SessionOptions {
  @Described('Each occurrence begins a session with this message.')
  @Text()
  prompt!: string;

  @Optional('The default is the beginning of the prompt.')
  @Text({ minLength: 1, maxLength: 200 })
  title?: string;

  @Optional('To fire once, give a date and time in ISO 8601, with an offset or a `timeZone`.')
  @Text({ maxLength: 64 })
  at?: string;

  @Optional('To repeat, give minute, hour, day, month and weekday, or seconds before those.')
  @Text({ maxLength: 200 })
  cron?: string;

  @Optional('Give an IANA name. For `cron` the default is `UTC`.')
  @Text({ maxLength: 64 })
  timeZone?: string;

  @Optional('This labels the prompt. The default is `USER`.')
  @OneOf(SENDER_TRUSTS)
  trust?: Trust;
}

@ApiTags('Schedules')
@Controller('v1/schedules')
export class SchedulesController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Post()
  @Needs('run.write')
  @Idempotent()
  @Responds(201, ScheduleView, 'Schedule a prompt, once or by cron; it needs `session.write` too')
  createSchedule(
    @Authenticated() caller: Caller,
    @Body() body: NewSchedule,
    @IdempotencyKey() key?: string,
  ) {
    return this.commands.execute(new CreateSchedule(authorOf(caller), caller, body, key));
  }

  @Get()
  @Needs('session.read')
  @Responds(200, listOf(ScheduleView), 'List schedules, the newest first')
  listSchedules(@Authenticated() { credential }: Caller, @Query() { page }: PageQuery) {
    return this.queries.execute(new ListSchedules(credential.principalId, page));
  }

  @Get(':id')
  @Needs('session.read')
  @Responds(200, ScheduleView, 'Get a schedule')
  getSchedule(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetSchedule(credential.principalId, id));
  }

  @Get(':id/occurrences')
  @Needs('session.read')
  @Responds(200, listOf(Occurrence), 'List what fired, was skipped or was missed, the newest first')
  listOccurrences(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Query() { page }: PageQuery,
  ) {
    return this.queries.execute(new ListOccurrences(credential.principalId, id, page));
  }

  @Post(':id/pause')
  @Needs('run.write')
  @Responds(200, ScheduleView, 'Pause a schedule; it needs `session.read` too')
  pauseSchedule(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new SetScheduleStatus(caller, id, 'paused'));
  }

  @Post(':id/resume')
  @Needs('run.write')
  @Responds(
    200,
    ScheduleView,
    'Resume a schedule, as a caller who holds all of its scopes, or take over one whose creator is gone',
  )
  resumeSchedule(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new SetScheduleStatus(caller, id, 'active'));
  }

  @Delete(':id')
  @Needs('session.write')
  @Responds(204, null, 'Erase a schedule and its history')
  deleteSchedule(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new DeleteSchedule(caller, id));
  }
}
