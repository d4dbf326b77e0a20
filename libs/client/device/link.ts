import type { CoreFrame, DeviceFrame, HelloFrame } from '#libs/contracts';
import { DEVICE_LINK_PATH } from '#libs/contracts/vocabulary';
import { Confirmations } from './confirmations';
import type { Platform, Socket } from './platform';

const OPEN = 1;

export interface Closure {
  readonly code: number;
  readonly reason: string;
}

export class Link {
  private readonly socket: Socket;
  stage: 'connecting' | 'greeted' | 'attached' = 'connecting';
  /** The core gives the link this number when it is attached. */
  epoch = 0;
  readonly closed: Promise<Closure>;
  readonly confirmations = new Confirmations((frame) => {
    this.send(frame);
  });

  constructor(
    platform: Platform,
    url: string,
    hello: HelloFrame,
    onFrame: (frame: CoreFrame) => void,
  ) {
    this.socket = platform.connect(url.replace(/^http/, 'ws') + DEVICE_LINK_PATH);
    let failure = 'the connection was lost';
    this.socket.addEventListener('error', ({ message }) => (failure = message ?? failure));
    this.socket.addEventListener('open', () => {
      this.send(hello);
      this.stage = 'greeted';
    });
    this.socket.addEventListener('message', ({ data }) => {
      const frame = frameIn(String(data));
      if (frame?.type === 'ready') [this.stage, this.epoch] = ['attached', frame.epoch ?? 0];
      if (frame) onFrame(frame);
    });
    this.closed = new Promise((resolve) => {
      this.socket.addEventListener('close', ({ code, reason }) => {
        this.confirmations.close();
        resolve({ code, reason: reason || failure });
      });
    });
  }

  /** An answer that misses its link is not lost: the core sends the call again on the next. */
  send(frame: DeviceFrame): void {
    if (this.socket.readyState === OPEN) this.socket.send(JSON.stringify(frame));
  }

  readonly leave = (): void => {
    this.socket.close(1000);
  };
}

/** A newer core may send a type that this device does not know, which then matches no case. */
function frameIn(text: string): CoreFrame | undefined {
  try {
    return JSON.parse(text) as CoreFrame;
  } catch {
    return undefined;
  }
}
