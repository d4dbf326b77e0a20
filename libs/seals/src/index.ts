export * from './export-file';
export * from './seal';
export * from './verifier';
export * from './selection';
export * from './verify-file';
