import { Controller, Get, Param, Query } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { FoundCall, ImpactEntry, Name, listOf } from '#libs/contracts';
import { FindCalls, FindNames, ListImpact, ListImpactCalls } from '#libs/features/audit';
import { FOUND_CALL, IDS, IMPACT_ENTRY, pageOf } from '../examples';
import { Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { CallQuery, ImpactQuery, NameQuery } from './audit.dto';

const FoundCalls = listOf(FoundCall);

@ApiTags('Audit')
@Controller('v1/audit')
export class AuditSearchController {
  constructor(private readonly queries: QueryBus) {}

  @Get('calls')
  @Needs('auditor')
  @Responds(200, FoundCalls, 'Find calls, newest first', {
    description:
      'A call must meet every parameter. The calls of erased sessions are found too, but not by words. `since` and `until` keep each call that was under way between them, from its proposal to its latest event.',
    example: { query: { query: 'write hello.txt' }, answer: pageOf(FOUND_CALL) },
  })
  findCalls(@Query() query: CallQuery) {
    return this.queries.execute(new FindCalls(query.search, query.page));
  }

  @Get('names')
  @Needs('auditor')
  @Responds(200, listOf(Name), 'Name ids, or find things by name', {
    description:
      'This covers the things of all principals, newest first. What was erased has no name. Names are chosen by users, so show them as text and beside their ids.',
    example: {
      query: { ids: IDS.devices },
      answer: pageOf({ kind: 'device', id: IDS.devices, name: 'laptop', revoked: false }),
    },
  })
  findNames(@Query() query: NameQuery) {
    return this.queries.execute(new FindNames(query.search, query.page));
  }

  @Get('devices/:id/impact')
  @Needs('auditor')
  @Responds(200, listOf(ImpactEntry), 'List what a device did and what came of it', {
    description:
      'The list is oldest first. It covers the device, the credentials that it let in since `since`, directly or not, the schedules that came of them, and what their calls stored. Reads are not in the log.',
    example: { answer: pageOf(IMPACT_ENTRY) },
  })
  listImpact(@Param('id') id: string, @Query() query: ImpactQuery) {
    return this.queries.execute(new ListImpact(id, query.start, query.page));
  }

  @Get('devices/:id/impact/calls')
  @Needs('auditor')
  @Responds(200, FoundCalls, 'List the calls that a device had a hand in', {
    description:
      'The list is newest first. It has the calls that were meant for the device, and those that it or whoever it let in asked for, answered before, scheduled, approved or denied.',
    example: { answer: pageOf(FOUND_CALL) },
  })
  listImpactCalls(@Param('id') id: string, @Query() query: ImpactQuery) {
    return this.queries.execute(new ListImpactCalls(id, query.start, query.page));
  }
}
