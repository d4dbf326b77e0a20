export * from './commands/advance-schedule';
export * from './commands/create-schedule';
export * from './commands/manage-schedule';
export * from './queries';
