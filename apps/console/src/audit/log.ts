import { useMemo } from 'react';
import type { Client, Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Store, useFollower } from '../parts/store';

const PAGE_EVENTS = 200;

export type StoredEvent = Schemas['StoredEvent'];
export type Filter = Partial<
  Record<'type' | 'deviceId' | 'actorId' | 'sessionId' | 'since' | 'until', string>
>;

interface Excerpt {
  /** These are the newest events that pass the filter, oldest first. They are undefined until read. */
  readonly events: readonly StoredEvent[] | undefined;
  /** This leads to the events before them, and is null if there are none. */
  readonly cursor: string | null;
  readonly error: Error | null;
}

export function useLog(filter: Filter): Excerpt & { readEarlier: () => Promise<void> } {
  const { client } = useAccount();
  const follower = useMemo(() => new LogFollower(client, filter), [client, filter]);
  return { ...useFollower(follower), readEarlier: () => follower.readEarlier() };
}

/** Reads the log backwards a page at a time, and follows it forwards. */
class LogFollower extends Store<Excerpt> {
  constructor(
    private readonly client: Client,
    private readonly filter: Filter,
  ) {
    super({ events: undefined, cursor: null, error: null });
  }

  async follow(signal: AbortSignal): Promise<void> {
    const { client, filter } = this;
    if (!this.state.events) await this.readEarlier(signal);
    // Times are not quite in commit order, so the reading starts a page early and skips what it has.
    const since = this.state.events?.slice(-PAGE_EVENTS)[0]?.at ?? filter.since;
    for await (const event of client.readLog({ ...filter, since, follow: true, signal })) {
      const { events = [] } = this.state;
      if (event.position > (events.at(-1)?.position ?? ''))
        this.update({ events: [...events, event] });
    }
  }

  async readEarlier(signal?: AbortSignal): Promise<void> {
    const cursor = this.state.cursor ?? undefined;
    const query = { ...this.filter, order: 'newest', limit: PAGE_EVENTS, cursor } as const;
    const page = await this.client.request('get', '/v1/audit/events', { query, signal });
    const earlier = (page.items as StoredEvent[]).toReversed();
    this.update({ events: [...earlier, ...(this.state.events ?? [])], cursor: page.nextCursor });
  }
}
