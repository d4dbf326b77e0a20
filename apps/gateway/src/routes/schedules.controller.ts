import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import {
  Occurrence,
  SENDER_TRUSTS,
  ScheduleReport,
  ScheduleView,
  listOf,
  type Trust,
} from '#libs/contracts';
import { CreateSchedule, DeleteSchedule, SetScheduleStatus } from '#libs/features/schedules';
import { authorOf, type Caller } from '#libs/identity';
import { GetScheduleReport, ListOccurrences, ListSchedules } from '#projections';
import { OCCURRENCE, PLAN, SCHEDULE, pageOf } from '../examples';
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
  @Responds(201, ScheduleView, 'Schedule a prompt, once or by cron', {
    description:
      'Give either `at` or `cron`. The caller needs `session.write` too. Each occurrence opens a session with one run, which has at most the scopes that the caller holds now.',
    example: { body: PLAN, answer: SCHEDULE },
  })
  createSchedule(
    @Authenticated() caller: Caller,
    @Body() body: NewSchedule,
    @IdempotencyKey() key?: string,
  ) {
    return this.commands.execute(new CreateSchedule(authorOf(caller), caller, body, key));
  }

  @Get()
  @Needs('session.read')
  @Responds(200, listOf(ScheduleReport), 'List schedules, the newest first', {
    description:
      'The list includes paused and finished schedules, and those that agents have made.',
    example: { answer: pageOf({ ...SCHEDULE, lastRun: null }) },
  })
  listSchedules(@Authenticated() { credential }: Caller, @Query() { page }: PageQuery) {
    return this.queries.execute(new ListSchedules(credential.principalId, page));
  }

  @Get(':id')
  @Needs('session.read')
  @Responds(200, ScheduleReport, 'Get a schedule', {
    description:
      '`nextAt` tells when it fires next, and is null unless the schedule is active. `lastRun` tells how its latest run went.',
    example: { answer: { ...SCHEDULE, lastRun: null } },
  })
  getSchedule(@Authenticated() { credential }: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetScheduleReport(credential.principalId, id));
  }

  @Get(':id/occurrences')
  @Needs('session.read')
  @Responds(
    200,
    listOf(Occurrence),
    'List what fired, was skipped or was missed, the newest first',
    {
      description:
        'An occurrence that fired names its session and its run. One is skipped if the run before it is still active, and missed if no server ran when it was due.',
      example: { answer: pageOf(OCCURRENCE) },
    },
  )
  listOccurrences(
    @Authenticated() { credential }: Caller,
    @Param('id') id: string,
    @Query() { page }: PageQuery,
  ) {
    return this.queries.execute(new ListOccurrences(credential.principalId, id, page));
  }

  @Post(':id/pause')
  @Needs('run.write')
  @Responds(200, ScheduleView, 'Pause a schedule', {
    description:
      'Nothing fires until it is resumed, and a run that has begun goes on. The caller needs `session.read` too. A repeat changes nothing.',
    errors: ['schedule_ended'],
    example: { answer: { ...SCHEDULE, status: 'paused', nextAt: null } },
  })
  pauseSchedule(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new SetScheduleStatus(caller, id, 'paused'));
  }

  @Post(':id/resume')
  @Needs('run.write')
  @Responds(200, ScheduleView, 'Resume a schedule', {
    description:
      'It goes on from now, and nothing counts as missed. The caller must hold all the scopes of its runs. If it is `orphaned`, the caller takes it over instead, and it keeps only the scopes that the caller holds.',
    errors: ['schedule_ended'],
    example: { answer: SCHEDULE },
  })
  resumeSchedule(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new SetScheduleStatus(caller, id, 'active'));
  }

  @Delete(':id')
  @Needs('session.write')
  @Responds(204, null, 'Erase a schedule and its history', {
    description:
      'Its prompt and its occurrences are erased for good. The sessions that it opened stay.',
    example: {},
  })
  deleteSchedule(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new DeleteSchedule(caller, id));
  }
}
