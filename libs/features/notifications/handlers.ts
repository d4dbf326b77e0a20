export * from './commands/deliver-notice';
export * from './push-settings';
export * from './commands/request-test-push';
export * from './commands/send-note';
