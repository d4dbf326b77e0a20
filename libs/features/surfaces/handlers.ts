export * from './commands/install-surfaces';
export * from './commands/pairings';
