import type { WebSocket } from 'ws';
import {
  CloseCode,
  Invalid,
  RateLimited,
  Unauthenticated,
  dropWhenSilent,
  type CoreFrame,
  type DeviceFrame,
} from '#libs/contracts';
import { isTemporary } from '#libs/eventing';
import { CredentialRevoked } from '#libs/identity';
import type { Log } from '#libs/platform/logging';
import { closeReason, parseFrame } from './frames';

/** While this many frames or bytes are being handled, the socket is not read. */
const MAX_PENDING_FRAMES = 64;
const MAX_PENDING_BYTES = 4 * 1024 * 1024;

/** Carries a link's frames, checks that it is alive, and closes it with a code on any failure. */
export class LinkSocket {
  private readonly closing = new AbortController();
  /** Aborts as soon as either side closes, without waiting for the closing handshake. */
  readonly closed: AbortSignal = this.closing.signal;
  /** Holds the close code, if this side closed the link. */
  closedWith: number | undefined;

  constructor(
    private readonly socket: WebSocket,
    pingMs: number,
    private readonly log: Log,
  ) {
    const end = (): void => {
      this.closing.abort();
    };
    socket.on('error', end).on('close', end);
    dropWhenSilent(socket, pingMs);
  }

  onFrame(handle: (frame: DeviceFrame) => Promise<void>): void {
    const pending = { frames: 0, bytes: 0 };
    const count = (frames: number, bytes: number): void => {
      pending.frames += frames;
      pending.bytes += bytes;
      if (pending.frames >= MAX_PENDING_FRAMES || pending.bytes > MAX_PENDING_BYTES)
        this.socket.pause();
      else if (this.socket.isPaused) this.socket.resume();
    };
    let received = 0;
    this.socket.on('message', (data: Buffer, isBinary) => {
      if (this.closed.aborted) return;
      const isFirst = ++received === 1;
      count(1, data.length);
      const handling = async (): Promise<void> => handle(parseFrame(data, isBinary, isFirst));
      void handling()
        .catch(this.fail)
        .finally(() => {
          count(-1, -data.length);
        });
    });
  }

  send(frame: CoreFrame): void {
    if (!this.closed.aborted) this.socket.send(JSON.stringify(frame));
  }

  close(code: number, reason: string): void {
    if (this.closed.aborted) return;
    this.closedWith = code;
    this.closing.abort();
    this.socket.close(code, closeReason(reason));
  }

  /** After a failure of ours the device reconnects, and every unanswered call is sent again. */
  readonly fail = (error: unknown): void => {
    if (error instanceof RateLimited) this.close(CloseCode.tryAgainLater, error.message);
    else if (error instanceof CredentialRevoked) this.close(CloseCode.revoked, error.message);
    else if (error instanceof Unauthenticated) this.close(CloseCode.badToken, error.message);
    else if (error instanceof Invalid) this.close(CloseCode.badFrame, error.message);
    else {
      if (!isTemporary(error)) this.log.error('a device link failed', error);
      this.close(CloseCode.tryAgainLater, 'The core cannot serve this link right now.');
    }
  };
}
