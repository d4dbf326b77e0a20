export type { ScheduleEvent } from './events';
export * from './handlers';
export { realignBefore } from './realignment';
export { progressAfter, schedules, viewOfPlan } from './schedule';
export * from './schedules.module';
