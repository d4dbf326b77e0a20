// This is `throughline/projections`: all that a projection of a user's own imports.
export { Table, insert, remove, type Change } from '#libs/eventing/projections/pure';
export * from './events';
export * from './given';
export type * from './projection';
export * from './update';
