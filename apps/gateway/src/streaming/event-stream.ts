import type { ServerResponse } from 'node:http';
import type { Observable } from 'rxjs';
import { Wakeup } from '#libs/platform/concurrency';

const HEARTBEAT_MS = 15_000;

/** A client that stops reading stored events for this long is dropped. */
const STALL_MS = 15_000;

export interface Frame {
  readonly id?: number | string;
  readonly event?: string;
  readonly data: unknown;
}

/** Writes one response of server-sent events. A slow reader is dropped, and resumes by id. */
export class EventStream {
  private readonly drained = new Wakeup();
  private unwritten = '';

  constructor(
    private readonly response: ServerResponse,
    private readonly bufferBytes: number,
  ) {
    response.on('drain', this.drained.notify).on('close', this.drained.notify);
  }

  get isClosed(): boolean {
    return this.response.destroyed || this.response.writableEnded;
  }

  /** Resolves when the response has closed, and rejects if the frames' source failed. */
  pipe(frames: Observable<Frame>): Promise<void> {
    const { response } = this;
    if (response.destroyed) return Promise.resolve();
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
    });
    // Some proxies and clients pass on nothing, not even the headers, before the first byte.
    this.write(': open\n\n');

    const heartbeat = setInterval(() => {
      this.write(':\n\n');
    }, HEARTBEAT_MS);
    return new Promise((resolve, reject) => {
      const subscription = frames.subscribe({
        next: ({ id, event, data }) => {
          if (this.unwritten === '') heartbeat.refresh();
          const head = (id === undefined ? '' : `id: ${id}\n`) + (event ? `event: ${event}\n` : '');
          this.write(`${head}data: ${JSON.stringify(data)}\n\n`);
        },
        error: (error: Error) => {
          this.end();
          reject(error);
        },
        complete: () => {
          this.flush();
          // A slow reader still gets what was written before the response ends.
          void this.ready().then(() => {
            this.end();
          });
        },
      });
      response.on('close', () => {
        clearInterval(heartbeat);
        subscription.unsubscribe();
        resolve();
      });
    });
  }

  readonly ready = async (): Promise<void> => {
    if (!this.response.writableNeedDrain) return;
    const seen = this.drained.count;
    await this.drained.wait(seen, STALL_MS);
    if (this.drained.count === seen) this.response.destroy();
  };

  /** A reader that is not reading would keep an orderly end waiting for ever. */
  end(): void {
    this.flush();
    if (this.response.writableNeedDrain) this.response.destroy();
    else this.response.end();
  }

  /** The frames of one append come together, and share one write. */
  private write(text: string): void {
    if (this.unwritten === '') process.nextTick(this.flush);
    this.unwritten += text;
    if (this.unwritten.length >= this.response.writableHighWaterMark) this.flush();
  }

  private readonly flush = (): void => {
    const text = this.unwritten;
    this.unwritten = '';
    if (text === '' || this.response.writableEnded) return;
    if (this.response.writableLength > this.bufferBytes) this.response.destroy();
    else this.response.write(Buffer.from(text));
  };
}
