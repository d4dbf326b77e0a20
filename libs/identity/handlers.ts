export * from './access/revocation';
export * from './devices/history';
export * from './devices/links';
export * from './devices/management';
export * from './enrollment/commands';
export * from './principals/administration';
export * from './principals/deployment';
export * from './principals/recovery';
