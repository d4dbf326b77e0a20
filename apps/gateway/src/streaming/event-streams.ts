import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { EMPTY, type Observable } from 'rxjs';
import { Refusal, isTemporary } from '#libs/eventing';
import { Log } from '#libs/logging';
import { Limits } from '#libs/settings';
import { EventStream, type Frame } from './event-stream';

/** The event streams that this node serves. */
@Injectable()
export class EventStreams {
  private readonly open = new Set<EventStream>();
  private closing = false;

  constructor(
    private readonly limits: Limits,
    private readonly log: Log,
  ) {}

  get count(): number {
    return this.open.size;
  }

  /** `framesFor` may still refuse the request with a problem: nothing is sent before it returns. */
  async serve(
    reply: FastifyReply,
    framesFor: (stream: EventStream) => Promise<Observable<Frame>> | Observable<Frame>,
  ): Promise<void> {
    const stream = new EventStream(reply.raw, this.limits.streamBufferBytes);
    const frames = await framesFor(stream);
    reply.hijack();
    this.open.add(stream);
    try {
      await stream.pipe(this.closing || reply.request.method === 'HEAD' ? EMPTY : frames);
    } catch (error) {
      const isExpected = error instanceof Refusal || isTemporary(error);
      if (!isExpected) this.log.error('a stream failed', error, { requestId: reply.request.id });
    } finally {
      this.open.delete(stream);
    }
  }

  close(): void {
    this.closing = true;
    for (const stream of this.open) stream.end();
  }
}
