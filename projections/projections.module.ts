import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { SessionsModule } from '#libs/sessions';
import { PendingDeliveries } from './outbox/queries';
import { PendingWork } from './pending-work';
import * as queries from './queries';

@Module({
  imports: [SessionsModule],
  providers: [PendingDeliveries, PendingWork, ...handlersIn(queries)],
  exports: [PendingDeliveries, PendingWork],
})
export class ProjectionsModule {}
