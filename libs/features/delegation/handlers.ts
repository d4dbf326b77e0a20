export * from './commands/trails';
export * from './commands/hand-over-call';
export * from './commands/delegations';
export * from './queries';
