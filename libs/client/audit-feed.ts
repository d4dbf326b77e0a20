import { backoff, pause } from '#libs/platform/concurrency';
import { isTransient } from './errors';
import { framesOf } from './frames';
import type { Query, Schemas } from './routes';
import type { Transport } from './transport';

const MAX_FAILURES = 12;

export type LogQuery = Omit<Query<'get', '/v1/audit/feed'>, 'follow' | 'limit'> & {
  /** If true, the reading goes on live, through any outage, until the signal aborts. */
  readonly follow?: boolean;
  readonly signal?: AbortSignal;
};

/** Yields every event that passes the filter, once and in commit order, across reconnects. */
export async function* readLog(
  transport: Transport,
  { follow = false, signal, ...filter }: LogQuery,
): AsyncIterable<Schemas['StoredEvent']> {
  let { cursor } = filter;
  for (let attempts = 0, failures = 0; !signal?.aborted; attempts += 1, failures += 1) {
    try {
      const query = { ...filter, cursor, follow: follow ? 'true' : 'false' } as const;
      for await (const { id, data } of framesOf(transport, '/v1/audit/feed', { query, signal })) {
        if (id === undefined) return;
        [cursor, failures] = [id, 0];
        yield data as Schemas['StoredEvent'];
      }
    } catch (error) {
      if (!signal?.aborted && (attempts === 0 || !isTransient(error))) throw error;
    }
    if (!follow && failures >= MAX_FAILURES)
      throw new Error('The server went away before the end of the log.');
    await pause(backoff(failures, 100, 3000), signal);
  }
}
