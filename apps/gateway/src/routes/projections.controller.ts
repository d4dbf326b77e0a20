import { Body, Controller, Get, Post, Query, Res } from '@nestjs/common';
import { ApiBody, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Observable } from 'rxjs';
import { ComparisonStream, ProjectionRow, ProjectionView, listOf } from '#libs/contracts';
import { ProjectionControl, type Finding } from '#libs/eventing';
import { messageOf } from '#libs/platform/logging';
import { AT, IDS, pageOf } from '../examples';
import { Needs } from '../http/access';
import { Described, Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { PageQuery } from '../http/parameters';
import type { Frame } from '../streaming/event-stream';
import { EventStreams } from '../streaming/event-streams';

const Projections = listOf(ProjectionView);
const Rows = listOf(ProjectionRow);

const PROJECTION: ProjectionView = {
  name: 'keys',
  table: 'throughline.keys',
  file: null,
  version: 1,
  position: '0000000000000000042',
  lagSeconds: 0,
  error: null,
  rebuild: null,
  rebuiltAt: AT,
};

class WhichProjection {
  @Optional('The default is all projections.')
  @Text()
  name?: string;
}

class RowsQuery extends PageQuery {
  @Described('List the rows of this projection.')
  @Text()
  name!: string;

  @Optional(
    'A row must meet all these comma-separated conditions, such as `outcome=failed,calls>=2`. The operators are `=`, `!=`, `<`, `<=`, `>`, `>=` and `~` (contains). A value with a comma or an operator needs double quotes, and is then a JSON string.',
  )
  @Text({ minLength: 1, maxLength: 4000 })
  where?: string;
}

@ApiTags('Operations')
@Controller('v1/projections')
export class ProjectionsController {
  constructor(
    private readonly projections: ProjectionControl,
    private readonly streams: EventStreams,
  ) {}

  @Get()
  @Needs('admin')
  @Responds(
    200,
    Projections,
    'List the read models, each with its version, position, lag and error',
    {
      description:
        'The list has the built-in projections, those that any node loaded from `THROUGHLINE_PROJECTIONS`, and each file there that has a mistake. It waits for nothing, so it also answers while a projection is behind.',
      example: { answer: pageOf(PROJECTION) },
    },
  )
  async listProjections() {
    return { items: await this.projections.status(), nextCursor: null };
  }

  @Get('rows')
  @Needs('auditor')
  @Responds(200, Rows, "List a read model's rows, of all principals, in the order of their ids", {
    description:
      'The rows reflect every write that was acknowledged before the request. The columns of a built-in projection may change with any release.',
    errors: ['not_found', 'projection_stopped'],
    example: {
      query: { name: 'keys', where: 'status=active' },
      answer: pageOf({
        id: IDS.keys,
        principalId: IDS.principals,
        position: '0000000000000000003',
        name: 'owner',
        roles: ['owner'],
        agent: null,
        status: 'active',
        issuedBy: null,
        createdAt: AT,
      }),
    },
  })
  listProjectionRows(@Query() { name, where = '', page }: RowsQuery) {
    return this.projections.rows(name, where, page);
  }

  @Post('rebuild')
  @Needs('admin')
  @ApiBody({ type: WhichProjection, required: false })
  @Responds(202, Projections, 'Begin to rebuild beside the live tables, unless that is under way', {
    description:
      'A node fills a second table from the log, and swaps it in. Queries read the old table meanwhile. List the projections to follow it: `rebuild` is null and `rebuiltAt` has changed once it has succeeded.',
    errors: ['not_found', 'projection_stopped'],
    example: {
      body: { name: 'keys' },
      answer: pageOf({ ...PROJECTION, rebuild: { version: 1, events: 0, share: 0, error: null } }),
    },
  })
  async rebuildProjections(@Body() { name }: WhichProjection) {
    await this.projections.rebuild(name);
    return this.listProjections();
  }

  @Post('rebuild/cancel')
  @Needs('admin')
  @ApiBody({ type: WhichProjection, required: false })
  @Responds(200, Projections, 'Cancel a rebuild, and keep the live table', {
    description:
      'The second table is dropped. This also forgets a rebuild that has failed, and does nothing if there is none. A rebuild that a new version of a built-in projection needs cannot be cancelled.',
    errors: ['not_found', 'rebuild_under_way'],
    example: { body: { name: 'keys' }, answer: pageOf(PROJECTION) },
  })
  async cancelRebuild(@Body() { name }: WhichProjection) {
    await this.projections.cancelRebuild(name);
    return this.listProjections();
  }

  @Get('comparison')
  @Needs('admin')
  @Responds(
    200,
    ComparisonStream,
    'Rebuild into temporary tables, and compare them with the live ones',
    {
      description:
        'The stream reports its progress, then each row that differs and a summary of each projection. Its last frame is `end` or `failed`. It changes nothing. A projection from a file is compared only by a node that has loaded that file.',
      errors: ['not_found', 'projection_stopped', 'rebuild_under_way'],
      example: {
        query: { name: 'agents' },
        answer: [
          {
            event: 'compared',
            data: { type: 'compared', projection: 'agents', rows: 2, differences: 0 },
          },
          { event: 'end', data: { type: 'end' } },
        ],
      },
    },
  )
  compareProjections(@Query() { name }: WhichProjection, @Res() reply: FastifyReply) {
    return this.streams.serve(reply, async (stream) => {
      const compare = await this.projections.comparison(name, this.streams.whileWanted(reply));
      return new Observable<Frame>((frames) => {
        const tell = (finding: Finding): Promise<void> => {
          frames.next({ event: finding.type, data: finding });
          return stream.ready();
        };
        void compare(tell)
          .then(
            () => ({ event: 'end', data: { type: 'end' } }),
            (error: unknown) => ({
              event: 'failed',
              data: { type: 'failed', detail: messageOf(error) },
            }),
          )
          .then((last) => {
            frames.next(last);
            frames.complete();
          });
      });
    });
  }
}
