export * from './append';
export * from './catalogue';
export * from './copy';
export * from './envelope';
export * from './event-store';
export * from './eventstoredb';
export * from './postgres/postgres-store';
export * from './transfer';
