import { Controller, Get, Header, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Registry } from 'prom-client';
import { Health, Unavailable } from '#libs/contracts';
import { EventStore, Reader } from '#libs/eventing';
import { atMost } from '#libs/platform/concurrency';
import { READ_MODELS } from '#projections';
import { Needs, Public } from '../http/access';
import { Responds } from '../http/openapi';
import { Metrics } from './metrics';

const READY_WITHIN_MS = 2000;

/** Every node serves these routes, whatever its role. */
@ApiTags('Operations')
@Controller()
export class OperationsController {
  constructor(
    private readonly reader: Reader,
    private readonly metrics: Metrics,
    private readonly store: EventStore,
  ) {}

  @Get('health/live')
  @Public()
  @Responds(200, Health, 'Learn whether the process runs', {
    description:
      "This answers even while the server starts or a store is down, so use it to decide on a restart. The header `Throughline-Log` has a fingerprint of the server's log.",
    example: { answer: { status: 'ok' } },
  })
  checkLive(@Res({ passthrough: true }) reply: FastifyReply) {
    // This header lets `doctor` tell whether an address leads to its own deployment.
    reply.header('throughline-log', this.store.fingerprint);
    return { status: 'ok' } as const;
  }

  @Get('health/ready')
  @Public()
  @Responds(200, Health, 'Learn whether this node should get requests', {
    description:
      'This succeeds if the stores answer and the read models keep up with the log. Otherwise it is a 503, within three seconds.',
    example: { answer: { status: 'ok' } },
  })
  async checkReady() {
    // A frozen store would time out later than the probe does.
    const inTime = await atMost(
      READY_WITHIN_MS + 500,
      this.reader.assertReady(READ_MODELS, READY_WITHIN_MS),
    );
    if (!inTime) throw new Unavailable('A store is not answering.');
    return { status: 'ok' } as const;
  }

  @Get('metrics')
  @Needs('token')
  @Header('content-type', Registry.PROMETHEUS_CONTENT_TYPE)
  @Responds(200, 'text/plain', 'Get metrics for Prometheus', {
    description:
      'The figures are in the text format of Prometheus. Every node serves them, whatever its role. A shared device is refused.',
    errors: ['forbidden'],
    example: {
      answer:
        '# TYPE process_resident_memory_bytes gauge\nprocess_resident_memory_bytes 151388160\n',
    },
  })
  getMetrics() {
    return this.metrics.render();
  }
}
