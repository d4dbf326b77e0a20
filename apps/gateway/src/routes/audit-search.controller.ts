import { Controller, Get, Param, Query } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { FoundCall, ImpactEntry, Name, listOf } from '#libs/contracts';
import { FindCalls, FindNames, ListImpact, ListImpactCalls } from '#libs/features/audit';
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
  @Responds(200, FoundCalls, 'Find calls, newest first')
  findCalls(@Query() query: CallQuery) {
    return this.queries.execute(new FindCalls(query.search, query.page));
  }

  @Get('names')
  @Needs('auditor')
  @Responds(200, listOf(Name), 'Name ids, or find things by name, newest first')
  findNames(@Query() query: NameQuery) {
    return this.queries.execute(new FindNames(query.search, query.page));
  }

  @Get('devices/:id/impact')
  @Needs('auditor')
  @Responds(200, listOf(ImpactEntry), 'List what a device did and what came of it, oldest first')
  listImpact(@Param('id') id: string, @Query() query: ImpactQuery) {
    return this.queries.execute(new ListImpact(id, query.start, query.page));
  }

  @Get('devices/:id/impact/calls')
  @Needs('auditor')
  @Responds(200, FoundCalls, 'List the calls that a device had a hand in, newest first')
  listImpactCalls(@Param('id') id: string, @Query() query: ImpactQuery) {
    return this.queries.execute(new ListImpactCalls(id, query.start, query.page));
  }
}
