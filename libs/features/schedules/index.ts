import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import * as handlers from './handlers';
import { ScheduleReader } from './queries';
import { ScheduleTools } from './tools';

export type { ScheduleEvent } from './events';
export * from './handlers';
export { realignBefore } from './realignment';
export { progressAfter, schedules, viewOfPlan } from './schedule';

@Module({
  imports: [IdentityModule, SessionsModule],
  providers: [ScheduleReader, ScheduleTools, ...handlersIn(handlers)],
  exports: [ScheduleReader],
})
export class SchedulesModule {}
