import { Injectable } from '@nestjs/common';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Unavailable } from '#libs/contracts';
import { atMost } from '#libs/platform/concurrency';
import { Log, codeOf, messageOf } from '#libs/platform/logging';
import { BadSetting, Settings } from '#libs/settings';
import { serveClientPackage } from './http/client-package';
import { serveConsole } from './http/console';
import { sendProblem } from './http/problems';
import { LinkServer } from './link/link-server';
import { serveOpenApi } from './openapi/document';
import { EventStreams } from './streaming/event-streams';

const DRAIN_MS = 10_000;

export interface GatewayOptions {
  /** This is false on a worker, which serves only health and metrics. */
  readonly api: boolean;
}

@Injectable()
export class Gateway {
  private state: 'starting' | 'open' | 'stopping' = 'starting';

  constructor(
    private readonly settings: Settings,
    private readonly links: LinkServer,
    private readonly streams: EventStreams,
    private readonly log: Log,
  ) {}

  /** Takes the port, and answers 503 until `open`. */
  async listen(app: NestFastifyApplication, { api }: GatewayOptions): Promise<void> {
    const fastify = app.getHttpAdapter().getInstance();
    await this.allowOrigins(app);
    fastify.addHook('onRequest', (request, reply, done) => {
      if (this.state === 'open' || request.url === '/health/live') done();
      else sendProblem(reply, new Unavailable(`The server is ${this.state}.`), this.log);
    });
    // Without this, a kept-alive connection would hold the port open after its last answer.
    fastify.addHook('onSend', (_request, reply, _payload, done) => {
      if (this.state === 'stopping') reply.header('connection', 'close');
      done();
    });
    if (api) {
      serveConsole(fastify);
      serveClientPackage(fastify);
      serveOpenApi(app);
      this.links.listenOn(app.getHttpServer());
    }
    await app.init();

    const { host, port } = this.settings;
    await app.listen(port, host).catch((error: unknown) => {
      throw new BadSetting(
        codeOf(error) === 'EADDRINUSE'
          ? `Port ${port} on ${host} is already in use. Stop what holds it, or set THROUGHLINE_PORT.`
          : `Cannot listen on THROUGHLINE_HOST ${host}, THROUGHLINE_PORT ${port}: ${messageOf(error)}`,
      );
    });
  }

  /** This hook is added first, so that a page on another origin can read every refusal too. */
  private async allowOrigins(app: NestFastifyApplication): Promise<void> {
    const { corsOrigins } = this.settings;
    if (corsOrigins.length === 0) return;
    app.enableCors({
      origin: [...corsOrigins],
      methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
      exposedHeaders: [
        'content-disposition',
        'content-range',
        'etag',
        'retry-after',
        'x-request-id',
      ],
      maxAge: 600,
      strictPreflight: false,
    });
    await app.getHttpAdapter().getInstance().after();
  }

  open(): void {
    this.state = 'open';
  }

  /** Refuses new requests. Streams and links stay open, so that the active runs can finish. */
  refuseRequests(): void {
    this.state = 'stopping';
  }

  /** Ends streams and links, and gives the requests in flight a bounded time to finish. */
  async close(app: NestFastifyApplication): Promise<void> {
    this.refuseRequests();
    this.streams.close();
    await this.links.close();
    await atMost(DRAIN_MS, app.close());
    app.getHttpServer().closeAllConnections();
  }
}
