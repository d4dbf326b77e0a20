import { Global, Module } from '@nestjs/common';
import { KeyOwners } from '#libs/identity';
import { DeviceOffers, OpenCalls } from '#libs/tools';
import { Agenda } from './agenda';
import { GetApprovalHandler, ListApprovalsHandler } from './approvals/queries';
import { ListedOpenCalls } from './calls/queries';
import { GetDeviceHandler, ListDevicesHandler } from './devices/queries';
import { ListKeysHandler, ListedKeyOwners } from './keys/queries';
import { PresentDeviceOffers } from './presence/queries';
import { CountActiveRunsHandler } from './runs/queries';
import { ListScopesHandler } from './scopes/queries';
import { GetSessionHandler, ListSessionsHandler } from './sessions/queries';

@Global()
@Module({
  providers: [
    Agenda,
    { provide: DeviceOffers, useClass: PresentDeviceOffers },
    { provide: KeyOwners, useClass: ListedKeyOwners },
    { provide: OpenCalls, useClass: ListedOpenCalls },
    CountActiveRunsHandler,
    GetApprovalHandler,
    GetDeviceHandler,
    GetSessionHandler,
    ListApprovalsHandler,
    ListDevicesHandler,
    ListKeysHandler,
    ListScopesHandler,
    ListSessionsHandler,
  ],
  exports: [Agenda, DeviceOffers, KeyOwners, OpenCalls],
})
export class ProjectionsModule {}
