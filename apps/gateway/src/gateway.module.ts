import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import { Addresses } from './addresses';
import { AgUiRuns } from './ag-ui/runs';
import { Gateway, type GatewayOptions } from './gateway';
import { AccessGuard } from './http/access.guard';
import { DtoPipe } from './http/dto.pipe';
import { ProblemFilter } from './http/problems';
import { QueryGuard } from './http/query.guard';
import { ScopesPipe } from './http/scopes.pipe';
import { DeviceLinks } from './link/device-links';
import { LinkRouter } from './link/link-router';
import { LinkServer } from './link/link-server';
import { Metrics } from './operations/metrics';
import { OperationsController } from './operations/operations.controller';
import { Quotas } from './quotas';
import { CONTROLLERS } from './routes';
import { EventStreams } from './streaming/event-streams';
import { SessionFollower } from './streaming/session-follower';
import { Visibility } from './visibility';

@Module({
  imports: [IdentityModule, SessionsModule],
  controllers: [OperationsController],
  providers: [
    { provide: APP_FILTER, useClass: ProblemFilter },
    { provide: APP_GUARD, useClass: AccessGuard },
    { provide: APP_GUARD, useClass: QueryGuard },
    { provide: APP_PIPE, useClass: DtoPipe },
    { provide: APP_PIPE, useClass: ScopesPipe },
    Addresses,
    AgUiRuns,
    DeviceLinks,
    EventStreams,
    Gateway,
    LinkRouter,
    LinkServer,
    Metrics,
    Quotas,
    SessionFollower,
    Visibility,
  ],
})
export class GatewayModule {
  static serving({ api }: GatewayOptions): DynamicModule {
    return { module: GatewayModule, controllers: api ? CONTROLLERS : [] };
  }
}
