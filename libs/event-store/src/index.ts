export * from './append';
export * from './catalogue';
export * from './envelope';
export * from './event-store';
export * from './postgres/postgres-store';
