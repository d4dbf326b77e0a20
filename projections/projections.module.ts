import { Global, Module } from '@nestjs/common';
import { OfferedRuns } from '#libs/agents';
import { UnsealedHeads } from '#libs/audit';
import { KeyOwners } from '#libs/identity';
import { DeviceOffers, OpenCalls } from '#libs/tools';
import { Agenda } from './agenda';
import { ListAgentsHandler } from './agents/queries';
import { GetApprovalHandler, ListApprovalsHandler } from './approvals/queries';
import { ListedOpenCalls } from './calls/queries';
import { GetDeviceHandler, ListDevicesHandler } from './devices/queries';
import { ListKeysHandler, ListedKeyOwners } from './keys/queries';
import { PresentDeviceOffers } from './presence/queries';
import { CountActiveRunsHandler, ListedOfferedRuns } from './runs/queries';
import { ListScopesHandler } from './scopes/queries';
import { GetSessionHandler, ListSessionsHandler } from './sessions/queries';
import { ListedUnsealedHeads } from './unsealed/queries';
import { ListUsageHandler } from './usage/queries';

@Global()
@Module({
  providers: [
    Agenda,
    { provide: DeviceOffers, useClass: PresentDeviceOffers },
    { provide: KeyOwners, useClass: ListedKeyOwners },
    { provide: OfferedRuns, useClass: ListedOfferedRuns },
    { provide: OpenCalls, useClass: ListedOpenCalls },
    { provide: UnsealedHeads, useClass: ListedUnsealedHeads },
    CountActiveRunsHandler,
    GetApprovalHandler,
    GetDeviceHandler,
    GetSessionHandler,
    ListAgentsHandler,
    ListApprovalsHandler,
    ListDevicesHandler,
    ListKeysHandler,
    ListScopesHandler,
    ListSessionsHandler,
    ListUsageHandler,
  ],
  exports: [Agenda, DeviceOffers, KeyOwners, OfferedRuns, OpenCalls, UnsealedHeads],
})
export class ProjectionsModule {}
