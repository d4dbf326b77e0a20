export * from './commands/erase-trail';
export * from './commands/hand-over-call';
export * from './commands/receive-trail';
export * from './commands/renew-delegation';
export * from './commands/set-delegation';
export * from './queries';
