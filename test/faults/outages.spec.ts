import { problem } from '../support/api';
import { Relay } from '../support/ports';
import { createDatabase } from '../support/postgres';
import { Server } from '../support/server';
import { newEventStoreDbLog, newStorage } from '../support/stores';
import { Traffic, keepWatching } from '../support/traffic';

const STORES = {
  PostgreSQL: async () => ({
    setting: 'DATABASE_URL',
    env: { EVENTSTORE_URL: undefined, ...(await newStorage()) },
  }),
  EventStoreDB: async () => ({
    setting: 'EVENTSTORE_URL',
    env: { DATABASE_URL: await createDatabase(), ...(await newEventStoreDbLog()) },
  }),
};

it.each(Object.keys(STORES))(
  'answers 503 while %s is away or frozen, and then goes on by itself with nothing lost or repeated',
  async (store) => {
    const { setting, env } = await STORES[store]();
    const relay = await Relay.to(env[setting]);
    const server = await Server.start({ env: { ...env, [setting]: relay.url } });
    const traffic = await Traffic.start([server], server.root.token, { clients: 3 });
    const seesExactly = keepWatching(server, server.root.token, traffic.sessions[0]);

    for (const state of ['down', 'frozen']) {
      await traffic.flows(1);
      relay.set(state);
      const [listing, ready, live] = await Promise.all(
        ['/v1/sessions', '/health/ready', '/health/live'].map((path) => server.root.get(path)),
      );
      for (const answer of [listing, ready])
        expect(answer).toMatchObject(problem(503, 'unavailable'));
      expect(listing.headers.get('retry-after')).toBe('1');
      expect(live.status).toBe(200);
      // Connections that froze are left to hang, as after a failover behind a firewall.
      relay.set('up', { cut: false });
      await server.ready();
    }
    await traffic.flows();
    await seesExactly(await traffic.check());
  },
  300_000,
);
