export * from './commands/advance-schedule';
export * from './commands/create-schedule';
export * from './commands/delete-schedule';
export * from './commands/set-schedule-status';
export * from './queries';
