export * from './commands/memories';
export * from './commands/store-document';
export * from './queries';
