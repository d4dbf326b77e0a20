export type * from './drafts';
export * from './frames';
export * from './limits';
export * from './liveness';
export * from './views';
export * from './vocabulary';
