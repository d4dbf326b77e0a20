export * from './export-file';
export * from './lines';
export * from './seal';
export * from './selection';
export * from './verifier';
