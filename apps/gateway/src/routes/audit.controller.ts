import { Controller, Get, Param, Query } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { ReplayLog, ReplayStream } from '#libs/audit';
import type { Listing } from '#libs/eventing';
import { EnvelopeView, listOf } from '#libs/protocol';
import { Needs } from '../http/access';
import { Answers } from '../http/openapi';
import { PageQuery } from '../http/parameters';

const Envelopes = listOf(EnvelopeView);

@ApiTags('Audit')
@Controller('v1/audit')
export class AuditController {
  constructor(private readonly queries: QueryBus) {}

  @Get('streams/:stream')
  @Needs('auditor')
  @Answers(200, Envelopes, 'Replay one stream as it is stored, oldest first')
  replayStream(
    @Param('stream') stream: string,
    @Query() query: PageQuery,
  ): Promise<Listing<EnvelopeView>> {
    return this.queries.execute(new ReplayStream(stream, query.page));
  }

  @Get('events')
  @Needs('auditor')
  @Answers(200, Envelopes, 'Replay all streams as they are stored, in commit order')
  replayLog(@Query() query: PageQuery): Promise<Listing<EnvelopeView>> {
    return this.queries.execute(new ReplayLog(query.page));
  }
}
