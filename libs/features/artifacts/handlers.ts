export * from './commands/upload-artifact';
export * from './commands/delete-artifact';
export * from './queries';
