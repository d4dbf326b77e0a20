import { Body, Controller, Get, Post, Query, Res } from '@nestjs/common';
import { ApiBody, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Observable } from 'rxjs';
import { ProjectionView, listOf } from '#libs/contracts';
import { ProjectionControl, type Finding } from '#libs/eventing';
import { messageOf } from '#libs/platform/logging';
import { Needs } from '../http/access';
import { Optional, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import type { Frame } from '../streaming/event-stream';
import { EventStreams } from '../streaming/event-streams';

const Projections = listOf(ProjectionView);

class WhichProjection {
  @Optional('The default is all projections.')
  @Text()
  name?: string;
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
  )
  async listProjections() {
    return { items: await this.projections.status(), nextCursor: null };
  }

  @Post('rebuild')
  @Needs('admin')
  @ApiBody({ type: WhichProjection, required: false })
  @Responds(202, Projections, 'Begin to rebuild beside the live tables, unless that is under way')
  async rebuildProjections(@Body() { name }: WhichProjection) {
    await this.projections.rebuild(name);
    return this.listProjections();
  }

  @Get('comparison')
  @Needs('admin')
  @Responds(
    200,
    'text/event-stream',
    'Rebuild aside and compare: frames `progress`, `difference`, `compared`, and then `end` or `failed`',
  )
  compareProjections(@Query() { name }: WhichProjection, @Res() reply: FastifyReply) {
    return this.streams.serve(reply, async (stream) => {
      const compare = await this.projections.comparison(name);
      return new Observable<Frame>((frames) => {
        const tell = (finding: Finding): Promise<void> => {
          frames.next({ event: finding.type, data: finding });
          return stream.ready();
        };
        void compare(tell, this.streams.whileWanted(reply))
          .then(
            () => ({ event: 'end', data: {} }),
            (error: unknown) => ({ event: 'failed', data: { detail: messageOf(error) } }),
          )
          .then((last) => {
            frames.next(last);
            frames.complete();
          });
      });
    });
  }
}
