import { WebSocket } from 'ws';
import { Background, backoff, pause } from '#libs/concurrency';
import { messageOf } from '#libs/logging';
import {
  CloseCode,
  DEVICE_LINK_PATH,
  coreFrame,
  dropWhenSilent,
  type CallFrame,
  type DeviceFrame,
} from '#libs/protocol';
import { CallRunner } from './call-runner';
import type { Journal } from './journal';
import type { LocalTool } from './local-tool';

const PING_MS = 15_000;
const SOCKET_OPTIONS = { handshakeTimeout: 10_000, closeTimeout: 2000 };
const PRUNE_MS = 10 * 60 * 1000;

/** After these, connecting again would fail alike, or fight another daemon for the link. */
const FINAL_CODES: readonly number[] = [
  CloseCode.badFrame,
  CloseCode.badToken,
  CloseCode.revoked,
  CloseCode.replaced,
];

/** The core has closed the link for a reason that does not pass. */
export class Rejected extends Error {
  constructor(
    readonly code: number,
    reason: string,
  ) {
    super(reason);
  }

  get isFinalForToken(): boolean {
    return this.code === CloseCode.badToken || this.code === CloseCode.revoked;
  }
}

export interface DaemonOptions {
  readonly url: string;
  readonly token: string;
  readonly tools: readonly LocalTool[];
  readonly journal: Journal;
  readonly report: (news: string) => void;
}

/** Keeps this machine attached to the core, and runs the calls that it is sent. */
export class Daemon {
  private readonly calls: CallRunner;
  private readonly background: Background;

  constructor(private readonly options: DaemonOptions) {
    const { tools, journal, report } = options;
    this.calls = new CallRunner(tools, journal, report);
    this.background = new Background((error) => {
      report(messageOf(error));
    });
  }

  /** Reconnects until the signal aborts, or the core rejects the device. */
  async run(signal: AbortSignal): Promise<void> {
    this.background.repeat(async (stopping) => {
      await this.options.journal.prune(new Date());
      await pause(PRUNE_MS, stopping);
    });
    try {
      for (let failures = 0; !signal.aborted; failures += 1) {
        const { code, reason, wasAttached } = await this.link(signal);
        if (code === CloseCode.revoked)
          for (const callId of this.calls.running) this.calls.cancel(callId);
        if (FINAL_CODES.includes(code)) throw new Rejected(code, reason);
        if (wasAttached) failures = 0;
        if (failures === 0 && code !== 1000)
          this.options.report(`Not attached (${reason}). Trying again.`);
        await pause(backoff(failures, 250, 4000), signal);
      }
    } finally {
      await this.background.stop();
    }
  }

  private link(
    signal: AbortSignal,
  ): Promise<{ code: number; reason: string; wasAttached: boolean }> {
    const { url, token, tools, report } = this.options;
    const socket = new WebSocket(url.replace(/^http/, 'ws') + DEVICE_LINK_PATH, SOCKET_OPTIONS);
    const send = (frame: DeviceFrame): void => {
      socket.send(JSON.stringify(frame));
    };
    const leave = (): void => {
      socket.close(1000);
    };
    let wasAttached = false;
    let trouble = 'the connection was lost';

    signal.addEventListener('abort', leave);
    socket.on('error', (error) => (trouble = messageOf(error)));
    socket.on('open', () => {
      dropWhenSilent(socket, PING_MS);
      send({
        type: 'hello',
        token,
        tools: tools.map(({ offer }) => offer),
        running: this.calls.running,
      });
    });
    socket.on('message', (data: Buffer) => {
      this.background.run(async () => {
        // A frame of a newer core that this device does not know is none of its business.
        const frame = coreFrame.safeParse(JSON.parse(data.toString())).data;
        if (frame?.type === 'call') await this.serve(frame, send);
        if (frame?.type === 'cancel') this.calls.cancel(frame.callId);
        if (frame?.type === 'ack') await this.calls.acknowledge(frame.callId);
        if (frame?.type === 'ready') {
          wasAttached = true;
          report(`Attached to ${url} with ${tools.length} tools.`);
        }
      });
    });
    return new Promise((resolve) => {
      socket.on('close', (code, reason) => {
        signal.removeEventListener('abort', leave);
        resolve({ code, reason: reason.toString() || trouble, wasAttached });
      });
    });
  }

  /** An answer that misses its link is not lost: the core sends the call again on the next. */
  private async serve(call: CallFrame, send: (frame: DeviceFrame) => void): Promise<void> {
    const result = await this.calls.answer(call);
    if (result) send(result);
  }
}
