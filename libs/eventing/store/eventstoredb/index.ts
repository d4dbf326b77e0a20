import type { EventStore } from '../event-store';
import { Misconfigured } from './diagnosis';
import type { OpenOptions } from './eventstoredb-store';

export { diagnoseEventStoreDb } from './diagnosis';

export async function openEventStoreDb(
  url: string,
  prefix = '',
  options: OpenOptions = {},
): Promise<EventStore> {
  const store = await findEventStoreDb(url, prefix, { ...options, createsLog: !options.onlyReads });
  if (store) return store;
  throw new Misconfigured(
    'It holds no log of Throughline.',
    'Check the URL and the stream prefix.',
  );
}

/** The gRPC client is loaded only here, so that other deployments do not pay for it. */
export async function findEventStoreDb(
  url: string,
  prefix: string,
  options: OpenOptions = {},
): Promise<EventStore | undefined> {
  const { EventStoreDbStore } = await import('./eventstoredb-store.js');
  return EventStoreDbStore.connect(url, prefix, options);
}
