export * from './projecting';
export * from './run-loop';
export * from './timers';
export * from './worker.module';
export * from './sealing';
