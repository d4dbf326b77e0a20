import pg from 'pg';
import { Background, Wakeup, untilBeat } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import type { Connector } from './connector';

const PROBE_MS = 5000;

/**
 * Runs `LISTEN` and `NOTIFY` over one connection, which reconnects by itself. Whatever is sent
 * while the connection is down is lost, so a listener must also poll.
 */
export class Notifications {
  private readonly listeners = new Map<string, Set<(payload: string) => void>>();
  private readonly changed = new Wakeup();
  private readonly background: Background;

  constructor(
    private readonly connector: Connector,
    private readonly sql: { query(text: string, values: unknown[]): Promise<unknown> },
    log: Log,
  ) {
    this.background = new Background(log.failure('lost the connection for notifications'));
  }

  listen(channel: string, listener: (payload: string) => void): () => void {
    const isFirst = this.listeners.size === 0;
    const listeners = this.listeners.get(channel) ?? new Set();
    this.listeners.set(channel, listeners.add(listener));
    if (isFirst) this.background.repeat((signal) => this.stayConnected(signal));
    this.changed.notify();
    return () => listeners.delete(listener);
  }

  /** A payload holds at most 7,999 bytes. */
  async notify(channel: string, payloads: readonly string[]): Promise<void> {
    await this.sql.query('select pg_notify($1, unnest($2::text[]))', [channel, payloads]);
  }

  close(): Promise<void> {
    return this.background.stop();
  }

  private async stayConnected(signal: AbortSignal): Promise<void> {
    const client = await this.connector.dedicated();
    client.on('error', this.changed.notify);
    client.on('notification', ({ channel, payload = '' }) => {
      for (const listener of this.listeners.get(channel) ?? []) listener(payload);
    });
    try {
      while (!signal.aborted) {
        const seen = this.changed.count;
        // Listening again changes nothing, so it also serves as the probe for a frozen link.
        const channels = [...this.listeners.keys()].map((name) => pg.escapeIdentifier(name));
        await client.query(channels.map((channel) => `listen ${channel}`).join('; '));
        await this.changed.wait(seen, untilBeat(PROBE_MS), signal);
      }
    } finally {
      void client.end().catch(() => undefined);
    }
  }
}
