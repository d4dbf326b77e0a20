import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { CommandBus, CqrsModule } from '@nestjs/cqrs';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Addresses, Gateway, GatewayModule, createHttpAdapter } from '#apps/gateway';
import {
  Outbox,
  PeriodicSealer,
  ProjectionRunner,
  RevocationRecorder,
  RunLoop,
  Timers,
  WorkerModule,
} from '#apps/worker';
import { InstallSurfaces, SurfaceRunner } from '#libs/features/surfaces';
import { FoundDeployment, Inspection } from '#libs/identity';
import type { Log } from '#libs/platform/logging';
import { Tracing } from '#libs/platform/tracing';
import { RecordConfiguration } from '#libs/sessions';
import { DEFAULT_PORT, OWNER_TOKEN_FILE, SERVER_URL_FILE, type Settings } from '#libs/settings';
import { CoreModule } from './core.module';
import { issueFirstLink } from './first-link';
import { startInfrastructure } from './infrastructure';
import { loadProjectionFiles } from './projection-files';
import { purgeWhenDue } from './purge';
import { openStorage } from './storage';
import type { Teardown } from './teardown';

@Module({ imports: [CqrsModule.forRoot(), CoreModule, WorkerModule] })
class ServerModule {}

/**
 * A worker runs these jobs. They stop in reverse, so notices and replies still go out for the runs
 * that drain.
 */
const JOBS = [Timers, RevocationRecorder, PeriodicSealer, Outbox, SurfaceRunner, RunLoop];

interface Job {
  /** `baseUrl` is where a person reaches a gateway. */
  start(baseUrl: string): void;
  stop(): Promise<void>;
}

export interface NodeOptions {
  readonly role: 'gateway' | 'worker' | 'all';
  readonly rebuildReadModels?: boolean;
  readonly link?: boolean;
}

export interface RunningNode {
  /** This is undefined for a worker that does not listen. */
  readonly url: string | undefined;
  readonly link: string | undefined;
  /** True if the log is an imported copy, on which the node does no work. */
  readonly isInspection: boolean;
  /** Resolves with the reason if the node must not go on. */
  readonly abandoned: Promise<Error>;
}

export async function startServer(
  settings: Settings,
  options: NodeOptions,
  log: Log,
  teardown: Teardown,
): Promise<RunningNode> {
  settings.checkRules();
  const projectionFiles = await loadProjectionFiles(settings);
  const tracing = await Tracing.start(settings.tracing);
  teardown.add(() => tracing.stop());
  const storage = await openStorage(settings, log, teardown);
  const infrastructure = await startInfrastructure(
    settings,
    storage,
    { ...options, projectionFiles },
    log,
    tracing,
    teardown,
  );
  const api = options.role !== 'worker';
  const app = await NestFactory.create<NestFastifyApplication>(
    {
      module: ServerModule,
      imports: [infrastructure, GatewayModule.serving({ api })],
    },
    createHttpAdapter(settings, log, tracing),
    { logger: false, abortOnError: false, bodyParser: false },
  );

  // Requests in flight still need the projector, so it stops after the gateway.
  const projections = app.get(ProjectionRunner);
  teardown.add(() => projections.stop());
  const gateway = app.get(Gateway);
  // Workers on one machine would all want the default port, so they listen only where told to.
  const listens = api || settings.portIsSet;
  await (listens ? gateway.listen(app, { api }) : app.init());
  teardown.add(() => gateway.close(app));

  const addresses = app.get(Addresses);
  const isInspection = app.get(Inspection).isOn;
  if (!isInspection) await recordSettings(app.get(CommandBus), settings);
  if (api) await settings.dataFolder.write(SERVER_URL_FILE, addresses.local);
  const link = api && options.link && !isInspection ? await issueFirstLink(app) : undefined;

  // Gateways compete for the projector's lease too, so that reads outlive the loss of all workers.
  const abandoned = new Promise<Error>((resolve) => {
    projections.start(resolve);
  });
  const works = options.role !== 'gateway' && !isInspection;
  const baseUrl = api
    ? addresses.public
    : (settings.publicUrl ?? `http://127.0.0.1:${DEFAULT_PORT}`);
  for (const job of works ? JOBS.map((type) => app.get<Job>(type)) : []) {
    job.start(baseUrl);
    teardown.add(() => job.stop());
  }
  if (!settings.databaseUrl) {
    const purging = purgeWhenDue(storage, settings.dataFolder, log);
    teardown.add(() => purging.stop());
  }
  gateway.open();
  teardown.add(() => {
    gateway.refuseRequests();
  });
  return { url: listens ? addresses.public : undefined, link, isInspection, abandoned };
}

async function recordSettings(commands: CommandBus, { dataFolder }: Settings): Promise<void> {
  const ownerToken = await commands.execute(new FoundDeployment());
  if (ownerToken) await dataFolder.replace(OWNER_TOKEN_FILE, ownerToken);
  await commands.execute(new RecordConfiguration());
  await commands.execute(new InstallSurfaces());
}
