import type { EventStore } from '../event-store';

/** Loads the gRPC client only for those who use it. */
export async function openEventStoreDb(url: string, streamPrefix = ''): Promise<EventStore> {
  const { EventStoreDbStore } = await import('./eventstoredb-store.js');
  return EventStoreDbStore.open(url, streamPrefix);
}
