export * from './failures';
export * from './mcp-server';
export * from './server-config';
export type { McpTool } from './offers';
export * from './secrets';
