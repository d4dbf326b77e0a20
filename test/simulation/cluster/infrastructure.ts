import { Policy } from '#libs/engine';
import { SchemaChecker } from '#libs/engine/schemas';
import * as eventing from '#libs/eventing';
import { Inspection } from '#libs/identity';
import { Log } from '#libs/platform/logging';
import { Tracing } from '#libs/platform/tracing';
import { CoreSecrets, DeploymentKey, Environment, Limits, Settings } from '#libs/settings';
import * as schemaChecks from '../../../dist/libs/engine/schemas/checks';
import { DatabaseClient, TableReader } from '../edges/database-client';
import { MemoryStore } from '../edges/memory-store';
import { StoreTransport } from '../edges/store-transport';

/** Short times let a run see leases lapse, links drop and calls time out within a few seconds. */
export const LIMITS = new Limits({
  leaseSeconds: 2,
  linkPingSeconds: 2,
  linkGraceSeconds: 2,
  callTimeoutSeconds: 8,
});

const settings = Object.assign(new Settings(new Environment({}), []), { limits: LIMITS });
const key = new DeploymentKey('the deployment key of every simulation');

/** These hold no state of a run, so all nodes share them. */
const SHARED = [
  [Settings, settings],
  [Limits, LIMITS],
  [Policy, settings.policy],
  [DeploymentKey, key],
  [CoreSecrets, new CoreSecrets(key, settings)],
  [Tracing, new Tracing(undefined)],
  [Inspection, new Inspection(undefined)],
  // The real checks run, but not in threads of their own.
  [
    SchemaChecker,
    Object.assign(new SchemaChecker(), { run: async (name, input) => schemaChecks[name](input) }),
  ],
];

/** Builds and starts what a server's `startInfrastructure` does, on the simulated edges. */
export async function startInfrastructure(
  world,
  server,
  connection,
  { checksAtomically, isWorker },
) {
  const log = Object.assign(new Log('silent'), {
    error: (message, error) => world.report(message, error),
  });
  const database = new DatabaseClient(server, connection);
  const transport = new StoreTransport(world, connection);
  const store = new MemoryStore(server.log, transport, checksAtomically);
  const snapshots = new eventing.Snapshots(database, log);
  const folds = new eventing.Folds(store, snapshots);
  const streams = new eventing.Streams(store, folds);
  const leases = new eventing.Leases(database, log, LIMITS.leaseSeconds);
  await leases.join({ isWorker });
  const feed = new eventing.LiveFeed(store, log);
  feed.all.subscribe(folds.noteEvent);
  await feed.start();
  return [
    ...SHARED,
    [Log, log],
    [eventing.Database, database],
    [eventing.Reader, new TableReader(database)],
    [eventing.EventStore, store],
    [eventing.Snapshots, snapshots],
    [eventing.RateCounters, new eventing.RateCounters(database)],
    [eventing.Streams, streams],
    [eventing.Leases, leases],
    [eventing.LiveFeed, feed],
    [eventing.Following, new eventing.Following(store, feed, streams)],
  ];
}
