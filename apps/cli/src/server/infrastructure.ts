import { Module, type DynamicModule } from '@nestjs/common';
import { Blobs, openBlobs } from '#libs/adapters/blobs';
import { Transports } from '#libs/adapters/push';
import { Policy } from '#libs/engine';
import { SchemaChecker } from '#libs/engine/schemas';
import {
  CustomProjections,
  Database,
  EventStore,
  Folds,
  Following,
  Leases,
  LiveFeed,
  ProjectionControl,
  RateCounters,
  Reader,
  Snapshots,
  Streams,
  forgetReadModels,
  prepareReadModels,
  readOnly,
  unusableModels,
  type ProjectionFile,
} from '#libs/eventing';
import { DEPLOYMENT_ID, Inspection, deployments } from '#libs/identity';
import { Log } from '#libs/platform/logging';
import { Tracing } from '#libs/platform/tracing';
import { CoreSecrets, DeploymentKey, Limits, Settings } from '#libs/settings';
import { READ_MODELS } from '#projections';
import { deploymentKeyFor } from './deployment-key';
import type { Storage } from './storage';
import type { Teardown } from './teardown';

interface InfrastructureOptions {
  readonly role: string;
  readonly rebuildReadModels?: boolean;
  readonly projectionFiles: readonly ProjectionFile[] | undefined;
}

@Module({})
class InfrastructureModule {}

/**
 * Builds and starts the services that every module uses. They do not know Nest, so they are wired
 * by hand, and offered as a global module.
 */
export async function startInfrastructure(
  settings: Settings,
  { database, store: stored }: Storage,
  { role, rebuildReadModels, projectionFiles }: InfrastructureOptions,
  log: Log,
  tracing: Tracing,
  teardown: Teardown,
): Promise<DynamicModule> {
  const inspection = new Inspection(await stored.inspector());
  const store = inspection.isOn ? readOnly(stored) : stored;
  const snapshots = new Snapshots(database, log);
  teardown.add(() => snapshots.close());
  const folds = new Folds(store, snapshots);
  const streams = new Streams(store, folds);

  // The key is checked before anything is changed, so that a node that does not belong here leaves
  // no trace. A read-only copy does not need the key of its original.
  const key = await deploymentKeyFor(
    inspection.isOn ? undefined : (await streams.load(deployments, DEPLOYMENT_ID)).state,
    settings,
  );
  if (rebuildReadModels) await forgetReadModels(database, store);
  await prepareReadModels(database, store, READ_MODELS);
  const reader = new Reader(
    store,
    database,
    undefined,
    await unusableModels(database, READ_MODELS),
  );

  const leases = new Leases(database, log, settings.limits.leaseSeconds);
  await leases.join({ isWorker: role !== 'gateway' });
  teardown.add(() => leases.leave());
  // The lock on the data folder proves that no other node uses an embedded database.
  if (!settings.databaseUrl) await leases.forgetOthers();

  const custom = new CustomProjections(store, database, leases, log, projectionFiles);
  await custom.prepare();

  const feed = new LiveFeed(store, log);
  feed.all.subscribe(folds.noteEvent);
  await feed.start();
  teardown.add(() => feed.stop());

  const transports = new Transports(settings, key);
  teardown.add(() => transports.close());

  const blobs = await openBlobs(settings);
  teardown.add(() => {
    blobs.close();
  });

  const providers = [
    { provide: Settings, useValue: settings },
    { provide: Limits, useValue: settings.limits },
    { provide: Policy, useValue: settings.policy },
    { provide: DeploymentKey, useValue: key },
    { provide: CoreSecrets, useValue: new CoreSecrets(key, settings) },
    { provide: Log, useValue: log },
    { provide: Tracing, useValue: tracing },
    { provide: Database, useValue: database },
    { provide: EventStore, useValue: store },
    { provide: Leases, useValue: leases },
    { provide: LiveFeed, useValue: feed },
    { provide: Streams, useValue: streams },
    { provide: Following, useValue: new Following(store, feed, streams) },
    { provide: Reader, useValue: reader },
    {
      provide: ProjectionControl,
      useValue: new ProjectionControl(store, database, READ_MODELS, reader, custom),
    },
    { provide: CustomProjections, useValue: custom },
    { provide: Snapshots, useValue: snapshots },
    { provide: Inspection, useValue: inspection },
    SchemaChecker,
    { provide: Transports, useValue: transports },
    { provide: Blobs, useValue: blobs },
    { provide: RateCounters, useValue: new RateCounters(database) },
  ];
  return { module: InfrastructureModule, global: true, providers, exports: providers };
}
