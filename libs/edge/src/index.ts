export * from './daemon';
export * from './file-tools';
export * from './journal';
export type * from './local-tool';
export * from './shared-folder';
