import { Controller, Get, Headers, Param, Query, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiHeader, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { filter, from, takeUntil } from 'rxjs';
import {
  EnvelopeView,
  Explanation,
  LogStream,
  PastDevice,
  PastSession,
  listOf,
  type Credential,
} from '#libs/contracts';
import {
  ExplainPastCall,
  GetPastDevice,
  GetPastSession,
  ReadLog,
  ReplayLog,
  ReplayStream,
  type Excerpt,
} from '#libs/features/audit';
import { Grants, type Caller } from '#libs/identity';
import { EXPLANATION, IDS, MESSAGE_ADDED, MOMENT, TOOL_SCOPES, pageOf } from '../examples';
import { Authenticated, Needs } from '../http/access';
import { Responds } from '../http/openapi';
import type { EventStream, Frame } from '../streaming/event-stream';
import { EventStreams } from '../streaming/event-streams';
import { AuditQuery, FeedQuery, LogQuery, PastQuery } from './audit.dto';

const Envelopes = listOf(EnvelopeView);

@ApiTags('Audit')
@Controller('v1/audit')
export class AuditController {
  constructor(
    private readonly queries: QueryBus,
    private readonly grants: Grants,
    private readonly streams: EventStreams,
  ) {}

  @Get('streams/:stream')
  @Needs('auditor')
  @Responds(200, Envelopes, 'Replay one stream as it is stored, oldest first', {
    description:
      'Events are not upcast, so their hashes can be checked. `StoredEvent` describes each type. An erased stream begins with its tombstone.',
    example: { query: { type: 'message.added' }, answer: pageOf(MESSAGE_ADDED) },
  })
  replayStream(@Param('stream') stream: string, @Query() query: AuditQuery) {
    return this.queries.execute(new ReplayStream(stream, query.filter, query.page));
  }

  @Get('events')
  @Needs('auditor')
  @Responds(200, Envelopes, 'Replay all streams as they are stored', {
    description:
      'An event must pass every filter, and a filter costs about what it matches. `StoredEvent` describes each type. To read a large part of the log, the feed is faster.',
    example: {
      query: { sessionId: IDS.sessions, type: 'message.*' },
      answer: pageOf(MESSAGE_ADDED),
    },
  })
  replayLog(@Query() query: LogQuery) {
    return this.queries.execute(new ReplayLog(query.filter, query.page, query.order));
  }

  @Get('feed')
  @Needs('auditor')
  @ApiHeader({ name: 'last-event-id', required: false, description: 'This overrides `cursor`.' })
  @Responds(200, LogStream, 'Stream the log without pages, and follow it live if asked', {
    description:
      'Each event that passes the filters is a frame, in commit order, and its `id` is a cursor. Unless the feed follows, its last frame is `end`. If it stops without that, reconnect with the last `id` as `Last-Event-ID`.',
    example: {
      query: { sessionId: IDS.sessions, type: 'message.added' },
      answer: [
        {
          id: `${MESSAGE_ADDED.position}.5d08e7b2c6f3`,
          event: 'message.added',
          data: MESSAGE_ADDED,
        },
        { event: 'end', data: { type: 'end' } },
      ],
    },
  })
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
  @Responds(200, Explanation, 'Explain a call', {
    description:
      "The answer says who asked, what each layer of the gate said, who approved, where the call ran and what came back. It is read from the session's events, or from its tombstone if it was erased.",
    example: { answer: EXPLANATION },
  })
  explainPastCall(@Param('id') id: string) {
    return this.queries.execute(new ExplainPastCall(id));
  }

  @Get('devices/:id')
  @Needs('auditor')
  @Responds(200, PastDevice, 'Get a device as it was at a revision or an instant', {
    description:
      'An instant is compared with the times that the writers of the events recorded. It is a 400 if the device did not exist then.',
    example: {
      query: { revision: 1 },
      answer: {
        id: IDS.devices,
        ...MOMENT,
        name: 'laptop',
        slug: 'laptop',
        status: 'active',
        presence: 'online',
        manager: false,
        roles: [],
        scopes: TOOL_SCOPES,
        effectiveScopes: TOOL_SCOPES,
        tools: ['write_file'],
      },
    },
  })
  getPastDevice(@Param('id') id: string, @Query() { when }: PastQuery) {
    return this.queries.execute(new GetPastDevice(id, when));
  }

  @Get('sessions/:id')
  @Needs('auditor')
  @Responds(200, PastSession, 'Get a session as it was at a revision or an instant', {
    description:
      'The events of one append share their instant, so only a revision tells them apart. It is a 400 if the session did not exist then.',
    example: {
      query: { revision: 1 },
      answer: {
        id: IDS.sessions,
        ...MOMENT,
        deleted: false,
        title: 'Notes',
        agent: 'direct',
        agentVersion: 1,
        mode: 'ask',
        tainted: false,
        tools: ['device.laptop.write_file'],
        messages: 1,
        activeRun: null,
      },
    },
  })
  getPastSession(@Param('id') id: string, @Query() { when }: PastQuery) {
    return this.queries.execute(new GetPastSession(id, when));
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
    if (ends) yield { event: 'end', data: { type: 'end' } };
  }
}
