export { noticeRaisedBy } from './notices/raised-by';
export * from './pending-work';
export * from './projections.module';
export * from './queries';
export * from './read-models';
export { keyOfTask, type TimerTask } from './timer-tasks';
