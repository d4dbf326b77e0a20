import { WebSocket } from 'ws';
import { messageOf } from '#libs/logging';
import {
  DEVICE_LINK_PATH,
  coreFrame,
  dropWhenSilent,
  type CoreFrame,
  type DeviceFrame,
  type HelloFrame,
} from '#libs/protocol';

const PING_MS = 15_000;
const SOCKET_OPTIONS = { handshakeTimeout: 10_000, closeTimeout: 2000 };

export interface Closure {
  readonly code: number;
  readonly reason: string;
}

/** The device's end of one link. */
export class Link {
  private readonly socket: WebSocket;
  /** How far it came. */
  stage: 'connecting' | 'greeted' | 'attached' = 'connecting';
  readonly closed: Promise<Closure>;

  constructor(url: string, hello: HelloFrame, onFrame: (frame: CoreFrame) => void) {
    this.socket = new WebSocket(url.replace(/^http/, 'ws') + DEVICE_LINK_PATH, SOCKET_OPTIONS);
    let trouble = 'the connection was lost';
    this.socket.on('error', (error) => (trouble = messageOf(error)));
    this.socket.on('open', () => {
      dropWhenSilent(this.socket, PING_MS);
      this.send(hello);
      this.stage = 'greeted';
    });
    this.socket.on('message', (data: Buffer) => {
      const frame = frameIn(data);
      if (frame?.type === 'ready') this.stage = 'attached';
      if (frame) onFrame(frame);
    });
    this.closed = new Promise((resolve) => {
      this.socket.on('close', (code, reason) => {
        resolve({ code, reason: reason.toString() || trouble });
      });
    });
  }

  /** An answer that misses its link is not lost: the core sends the call again on the next. */
  send(frame: DeviceFrame): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(frame));
  }

  readonly leave = (): void => {
    this.socket.close(1000);
  };
}

/** A frame of a newer core that this device does not know is none of its business. */
function frameIn(data: Buffer): CoreFrame | undefined {
  try {
    return coreFrame.parse(JSON.parse(data.toString()));
  } catch {
    return undefined;
  }
}
