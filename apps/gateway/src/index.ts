export * from './addresses';
export * from './gateway';
export * from './gateway.module';
export * from './http/adapter';
