export * from './transport';
export * from './transports';
