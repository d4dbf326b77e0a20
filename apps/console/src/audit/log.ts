import { useMemo } from 'react';
import type { Client, Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Store, useFollower } from '../parts/store';

export const MAX_EVENTS = 5000;

export type StoredEvent = Schemas['StoredEvent'];
export type Filter = Partial<Record<'type' | 'deviceId' | 'sessionId' | 'since' | 'until', string>>;

interface Excerpt {
  /** These are the newest events that pass the filter, or undefined until all have been read. */
  readonly events: readonly StoredEvent[] | undefined;
  readonly total: number;
  readonly error: Error | null;
}

export function useLog(filter: Filter): Excerpt {
  const { client } = useAccount();
  return useFollower(useMemo(() => new LogFollower(client, filter), [client, filter]));
}

class LogFollower extends Store<Excerpt> {
  private readonly newest: StoredEvent[] = [];

  constructor(
    private readonly client: Client,
    private readonly filter: Filter,
  ) {
    super({ events: undefined, total: 0, error: null });
  }

  async follow(signal: AbortSignal): Promise<void> {
    const { client, filter, newest } = this;
    if (!this.state.events) {
      for await (const event of client.readLog({ ...filter, signal })) this.take(event);
      if (signal.aborted) return;
      this.update({ events: [...newest] });
    }
    const since = newest[0]?.at ?? filter.since;
    for await (const event of client.readLog({ ...filter, since, follow: true, signal }))
      if (this.take(event)) this.update({ events: [...newest] });
  }

  private take(event: StoredEvent): boolean {
    if (event.position <= (this.newest.at(-1)?.position ?? '')) return false;
    if (this.newest.push(event) > MAX_EVENTS) this.newest.shift();
    this.update({ total: this.state.total + 1 });
    return true;
  }
}
