import { Body, Controller, Get, Headers, Param, Post, Query, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiHeader, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { filter, from, takeUntil } from 'rxjs';
import {
  EnvelopeView,
  Explanation,
  Invalid,
  PastDevice,
  PastSession,
  SealStatus,
  SelectionView,
  listOf,
  type Credential,
} from '#libs/contracts';
import {
  ExplainPastCall,
  GetPastDevice,
  GetPastSession,
  GetSealStatus,
  ReadLog,
  ReplayLog,
  ReplayStream,
  RotateSealKey,
  SealLog,
  SignSelection,
  type Excerpt,
} from '#libs/features/audit';
import { Grants, type Caller } from '#libs/identity';
import { Authenticated, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { NoFields } from '../http/parameters';
import type { EventStream, Frame } from '../streaming/event-stream';
import { EventStreams } from '../streaming/event-streams';
import {
  AuditQuery,
  FeedQuery,
  LogQuery,
  PastQuery,
  SelectionQuery,
  selectionIn,
} from './audit.dto';

const Envelopes = listOf(EnvelopeView);

@ApiTags('Audit')
@Controller('v1/audit')
export class AuditController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly grants: Grants,
    private readonly streams: EventStreams,
  ) {}

  @Get('streams/:stream')
  @Needs('auditor')
  @Responds(200, Envelopes, 'Replay one stream as it is stored, oldest first')
  replayStream(@Param('stream') stream: string, @Query() query: AuditQuery) {
    return this.queries.execute(new ReplayStream(stream, query.filter, query.page));
  }

  @Get('events')
  @Needs('auditor')
  @Responds(200, Envelopes, 'Replay all streams as they are stored, in commit order')
  replayLog(@Query() query: LogQuery) {
    return this.queries.execute(new ReplayLog(query.filter, query.page, query.order));
  }

  @Get('feed')
  @Needs('auditor')
  @ApiHeader({ name: 'last-event-id', required: false, description: 'This overrides `cursor`.' })
  @Responds(
    200,
    'text/event-stream',
    "Stream the log without pages, and follow it live if asked; a frame's id is a cursor",
  )
  readLog(
    @Authenticated() { credential }: Caller,
    @Query() query: FeedQuery,
    @Headers('last-event-id') lastEventId: string | undefined,
    @Res() reply: FastifyReply,
  ) {
    return this.streams.serve(reply, async (stream) => {
      const following = query.follow === 'true' ? this.streams.whileWanted(reply) : undefined;
      const excerpts = await this.queries.execute(
        new ReadLog(query.filter, lastEventId ?? query.cursor, following),
      );
      const revoked = this.grants.watch(credential).pipe(filter((grant) => grant.revoked));
      return from(this.framesOf(excerpts, credential, stream, !following)).pipe(takeUntil(revoked));
    });
  }

  @Get('calls/:id')
  @Needs('auditor')
  @Responds(
    200,
    Explanation,
    'Explain a call: who asked, the verdicts, who approved, where it ran, what came back',
  )
  explainPastCall(@Param('id') id: string) {
    return this.queries.execute(new ExplainPastCall(id));
  }

  @Get('devices/:id')
  @Needs('auditor')
  @Responds(200, PastDevice, 'Get a device as it was at a revision or an instant')
  getPastDevice(@Param('id') id: string, @Query() { when }: PastQuery) {
    return this.queries.execute(new GetPastDevice(id, when));
  }

  @Get('sessions/:id')
  @Needs('auditor')
  @Responds(200, PastSession, 'Get a session as it was at a revision or an instant')
  getPastSession(@Param('id') id: string, @Query() { when }: PastQuery) {
    return this.queries.execute(new GetPastSession(id, when));
  }

  @Get('selection')
  @Needs('auditor')
  @Responds(200, SelectionView, 'Have the core sign which streams a partial export is to hold')
  signSelection(@Query() query: SelectionQuery) {
    const selection = selectionIn(query);
    if (!selection) throw new Invalid('Name at least one of streams and streamsOf.');
    return this.queries.execute(new SignSelection(selection));
  }

  @Get('seals')
  @Needs('auditor', 'admin')
  @Responds(200, SealStatus, 'Get the public key and the last seal')
  getSealStatus() {
    return this.queries.execute(new GetSealStatus());
  }

  @Post('seals')
  @Needs('auditor', 'admin')
  @Responds(200, SealStatus, 'Have the core seal now, unless all is sealed')
  async sealLog(@Body() _: NoFields) {
    await this.commands.execute(new SealLog());
    return this.getSealStatus();
  }

  @Post('seals/rotate')
  @Needs('admin')
  @Responds(200, SealStatus, 'Replace the sealing key with a new one')
  async rotateSealKey(@Body() _: NoFields) {
    await this.commands.execute(new RotateSealKey());
    return this.getSealStatus();
  }

  private async *framesOf(
    excerpts: AsyncIterable<Excerpt>,
    reader: Credential,
    stream: EventStream,
    ends: boolean,
  ): AsyncIterable<Frame> {
    for await (const excerpt of excerpts) {
      // The store can be ahead of the feed that brings a revocation.
      if (stream.isClosed || (excerpt.length > 0 && (await this.grants.of(reader)).revoked)) return;
      for (const { event, cursor } of excerpt) {
        await stream.ready();
        yield { id: cursor, event: event.type, data: event };
      }
    }
    if (ends) yield { event: 'end', data: {} };
  }
}
