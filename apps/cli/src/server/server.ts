import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { CommandBus, CqrsModule } from '@nestjs/cqrs';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Addresses, Gateway, GatewayModule, createHttpAdapter } from '#apps/gateway';
import { Projecting, RunLoop, Timers, WorkerModule } from '#apps/worker';
import { AgentsModule, PublishAgents } from '#libs/agents';
import { AuditModule } from '#libs/audit';
import { DevicesModule } from '#libs/devices';
import { EnrollmentModule } from '#libs/enrollment';
import { FoundDeployment, IdentityModule } from '#libs/identity';
import type { Log } from '#libs/logging';
import { SessionsModule } from '#libs/sessions';
import { OWNER_TOKEN_FILE, SERVER_URL_FILE, type Settings } from '#libs/settings';
import { ToolsModule } from '#libs/tools';
import { ProjectionsModule } from '#projections';
import { startInfrastructure } from './infrastructure';
import { openStorage } from './storage';
import type { Teardown } from './teardown';

@Module({
  imports: [
    CqrsModule.forRoot(),
    AgentsModule,
    AuditModule,
    DevicesModule,
    EnrollmentModule,
    IdentityModule,
    SessionsModule,
    ToolsModule,
    ProjectionsModule,
  ],
})
class ServerModule {}

/** Starts gateway and worker in this process, and answers the address at which it serves. */
export async function startServer(
  settings: Settings,
  log: Log,
  teardown: Teardown,
): Promise<string> {
  const storage = await openStorage(settings, log, teardown);
  const infrastructure = await startInfrastructure(settings, storage, log, teardown);
  const app = await NestFactory.create<NestFastifyApplication>(
    { module: ServerModule, imports: [infrastructure, GatewayModule, WorkerModule] },
    createHttpAdapter(settings, log),
    { logger: false, abortOnError: false, bodyParser: false },
  );

  // Requests in flight still need the projector, so it stops after the gateway.
  const projecting = app.get(Projecting);
  teardown.add(() => projecting.stop());
  const gateway = app.get(Gateway);
  await gateway.listen(app);
  teardown.add(() => gateway.close(app));

  const commands = app.get(CommandBus);
  const { dataFolder } = settings;
  const { local, public: url } = app.get(Addresses);
  await dataFolder.write(SERVER_URL_FILE, local);
  const ownerToken = await commands.execute(new FoundDeployment());
  if (ownerToken) await dataFolder.write(OWNER_TOKEN_FILE, ownerToken);
  await commands.execute(new PublishAgents());

  projecting.start();
  for (const job of [app.get(Timers), app.get(RunLoop)]) {
    job.start();
    teardown.add(() => job.stop());
  }
  gateway.open();
  teardown.add(() => {
    gateway.refuseRequests();
  });
  return url;
}
