export { loadFile, watchFile } from './file';
export * from './folder';
