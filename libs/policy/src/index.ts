export * from './argument-limits';
export * from './definition';
export * from './patterns';
export * from './policy';
