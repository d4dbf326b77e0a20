// Holds the browser's one link and its one stream of changes for all its tabs. A browser opens only
// six HTTP/1.1 connections to a host, and a device has only one link.
import { ApiError, Client, Rejected, serveDevice } from 'throughline/client';
import type { ConnectRequest, LinkUpdate } from './messages';

class SharedLink {
  private readonly client: Client;
  private readonly tabs: BroadcastChannel;
  private isAttaching = false;
  private isDown = false;

  constructor({ url, token, channel }: ConnectRequest) {
    this.client = new Client(url, token);
    this.tabs = new BroadcastChannel(channel);
    this.relayChanges().catch(this.endIfRevoked);
  }

  /** If a newer link has replaced ours, we reopen ours only when a visible tab asks. */
  ensureOpen(): void {
    if (this.isDown) this.broadcast({ is: 'disconnected' });
    if (this.isAttaching) return;
    this.isAttaching = true;
    void serveDevice(this.client, [])
      .catch(this.endIfRevoked)
      .finally(() => (this.isAttaching = false));
  }

  private async relayChanges(): Promise<void> {
    const onConnection = (isOpen: boolean): void => {
      this.isDown = !isOpen;
      this.broadcast({ is: isOpen ? 'connected' : 'disconnected' });
    };
    for await (const change of this.client.followChanges({ onConnection }))
      this.broadcast({ is: 'changed', change });
  }

  private readonly endIfRevoked = (error: unknown): void => {
    const isRevoked =
      (error instanceof Rejected && error.isFinalForToken) ||
      (error instanceof ApiError && error.status === 401);
    if (!isRevoked) return;
    this.broadcast({ is: 'revoked' });
    self.close();
  };

  private broadcast(update: LinkUpdate): void {
    this.tabs.postMessage(update);
  }
}

let link: SharedLink | undefined;

function connect({ data }: MessageEvent<ConnectRequest>): void {
  (link ??= new SharedLink(data)).ensureOpen();
}

// Where there are no shared workers, each tab runs this as a worker of its own.
self.onmessage = connect;
self.addEventListener('connect', (event) => {
  for (const port of (event as MessageEvent).ports) port.onmessage = connect;
});
