export * from './access/revocation';
export * from './devices/commands/links';
export * from './devices/commands/management';
export * from './devices/queries/list-device-history';
export * from './enrollment/commands';
export * from './principals/commands/administration';
export * from './principals/commands/found-deployment';
export * from './principals/commands/recover-access';
