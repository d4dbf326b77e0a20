import type { IncomingMessage, Server } from 'node:http';
import type { Duplex } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { WebSocketServer } from 'ws';
import { CloseCode, DEVICE_LINK_PATH, MAX_FRAME_BYTES } from '#libs/contracts';
import { Background } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { Limits } from '#libs/settings';
import { DeviceLinks } from './device-links';
import { LinkSocket } from './link-socket';

const OPTIONS = {
  noServer: true,
  path: DEVICE_LINK_PATH,
  maxPayload: MAX_FRAME_BYTES,
  // Our own parser checks the encoding, and can say what is wrong.
  skipUTF8Validation: true,
  closeTimeout: 2000,
};

@Injectable()
export class LinkServer {
  private readonly server = new WebSocketServer(OPTIONS);
  private readonly sockets = new Set<LinkSocket>();
  private readonly serving: Background;

  constructor(
    private readonly links: DeviceLinks,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {
    this.serving = new Background(log.failure('could not record the end of a link'));
  }

  get count(): number {
    return this.sockets.size;
  }

  listenOn(http: Server): void {
    http.on('upgrade', (request: IncomingMessage, connection: Duplex, head: Buffer) => {
      this.server.handleUpgrade(request, connection, head, (webSocket) => {
        const socket = new LinkSocket(webSocket, this.limits.linkPingSeconds * 1000, this.log);
        this.sockets.add(socket);
        this.serving.run(() =>
          this.links.serve(socket, this.serving.signal).finally(() => this.sockets.delete(socket)),
        );
      });
    });
  }

  async close(): Promise<void> {
    this.server.close();
    for (const socket of this.sockets) socket.close(CloseCode.goingAway, 'The server is stopping.');
    await this.serving.stop();
  }
}
