export * from './commands/upload-artifact';
export * from './commands/delete-artifact';
export * from './export-artifact';
export * from './queries';
