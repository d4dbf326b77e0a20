export * from './file-tools';
export * from './folder-shelf';
export * from './mcp-config';
export * from './node-platform';
export * from './serve-device';
export * from './shared-folder';
export * from './shell-tool';
export * from './toolbox';
