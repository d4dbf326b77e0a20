export * from './excerpts';
export { indexed, type Indexed } from './keys';
export * from './pieces';
export * from './probes';
