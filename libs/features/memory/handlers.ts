export * from './commands/forget-memory';
export * from './commands/store-document';
export * from './commands/store-memory';
export * from './queries';
