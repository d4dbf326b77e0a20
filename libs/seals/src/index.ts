export * from './export-file';
export * from './seal';
export * from './verifier';
