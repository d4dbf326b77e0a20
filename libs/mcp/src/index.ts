export * from './failures';
export * from './mcp-server';
export * from './server-config';
