export * from './commands/delete-session';
export * from './seal-handlers';
export * from './queries/explain-past-call';
export * from './queries/impact';
export * from './queries/past-states';
export * from './queries/replay';
export * from './queries/searches';
