export * from './daemon';
export * from './file-tools';
export * from './journal';
export * from './local-tool';
export * from './mcp-config';
export * from './shared-folder';
export * from './shell-tool';
export * from './toolbox';
