export * from './outbox';
export * from './projecting';
export * from './run-loop';
export * from './sealing';
export * from './timers';
export * from './worker.module';
