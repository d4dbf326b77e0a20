// This part of the library folds events into rows in memory. It loads no database driver.
export { Catalogue } from '../../store/catalogue';
export type { Envelope } from '../../store/envelope';
export * from '../projection';
export * from '../table';
export * from './definition';
export * from './events';
export * from './mistake';
export * from './row-fold';
export { byId } from './values';
