import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import * as handlers from './handlers';
import { ScheduleReader } from './queries';
import { ScheduleTools } from './tools';

@Module({
  imports: [IdentityModule, SessionsModule],
  providers: [ScheduleReader, ScheduleTools, ...handlersIn(handlers)],
  exports: [ScheduleReader],
})
export class SchedulesModule {}
