import { Unreachable, framesOf, type Client } from '#libs/client';
import type { Finding } from '#libs/eventing';
import { Connection } from '../connection';
import type { Projections } from '../server/local-projections';
import { interruption } from '../signals';

/** Works through the server. If this machine's own server is not running, opens its stores instead. */
export async function withProjections<T>(
  work: (projections: Projections, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const connection = new Connection();
  const stopping = interruption();
  const { signal } = stopping;
  try {
    await connection.assertReachable();
  } catch (error) {
    if (!(error instanceof Unreachable) || !(await connection.isToOwnServer())) throw error;
    const { locally } = await import('../server/locally.js');
    const { localProjections } = await import('../server/local-projections.js');
    return locally(async (it) => work(await localProjections(it, error), signal), stopping);
  }
  return work(remote(await connection.client(30_000), signal), signal);
}

function remote(client: Client, signal: AbortSignal): Projections {
  return {
    isLocal: false,
    status: async () => (await client.request('get', '/v1/projections', { signal })).items,
    async rebuild(name) {
      await client.request('post', '/v1/projections/rebuild', { body: { name } });
    },
    rows: (name, where, page) =>
      client.request('get', '/v1/projections/rows', { query: { name, where, ...page }, signal }),
    async cancelRebuild(name) {
      await client.request('post', '/v1/projections/rebuild/cancel', { body: { name } });
    },
    async compare(name, tell) {
      const frames = framesOf(client, '/v1/projections/comparison', { query: { name }, signal });
      for await (const { event, data } of frames) {
        if (event === 'end') return;
        if (event === 'failed') throw new Error((data as { detail: string }).detail);
        tell(data as Finding);
      }
      throw new Error('The comparison was broken off.');
    },
  };
}
