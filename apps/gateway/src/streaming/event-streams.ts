import { setMaxListeners } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { EMPTY, type Observable } from 'rxjs';
import { Refusal } from '#libs/contracts';
import { isTemporary } from '#libs/eventing';
import { abortScope } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { Limits } from '#libs/settings';
import { callerOf } from '../http/access';
import { Quotas } from '../quotas';
import { EventStream, type Frame } from './event-stream';

/** Counts event streams and long polls towards a quota, and ends them when the node stops. */
@Injectable()
export class EventStreams {
  private readonly open = new Set<EventStream>();
  private readonly closing = new AbortController();

  constructor(
    private readonly quotas: Quotas,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  get count(): number {
    return this.open.size;
  }

  /** `framesFor` may still refuse the request with a problem: nothing is sent before it returns. */
  async serve(
    reply: FastifyReply,
    framesFor: (stream: EventStream) => Promise<Observable<Frame>> | Observable<Frame>,
  ): Promise<void> {
    this.hold(reply);
    const stream = new EventStream(reply.raw, this.limits.streamBufferBytes);
    const frames = await framesFor(stream);
    for (const [name, value] of Object.entries(reply.getHeaders()))
      reply.raw.setHeader(name, value ?? '');
    reply.hijack();
    this.open.add(stream);
    try {
      await stream.pipe(
        this.closing.signal.aborted || reply.request.method === 'HEAD' ? EMPTY : frames,
      );
    } catch (error) {
      const isExpected = error instanceof Refusal || isTemporary(error);
      if (!isExpected) this.log.error('a stream failed', error, { requestId: reply.request.id });
    } finally {
      this.open.delete(stream);
    }
  }

  /** Aborts when the caller has gone, or this node is stopping. */
  whileWanted(reply: FastifyReply): AbortSignal {
    const { raw: response } = reply;
    this.hold(reply);
    const { signal, end } = abortScope(this.closing.signal);
    if (response.destroyed) end();
    response.once('close', end);
    return signal;
  }

  close(): void {
    this.closing.abort();
    for (const stream of this.open) stream.end();
  }

  private hold({ request, raw: response }: FastifyReply): void {
    if (response.destroyed) return;
    const { principalId } = callerOf(request).credential;
    response.once('close', this.quotas.streams.take(principalId, request));
  }
}
