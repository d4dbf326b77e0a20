export * from './aggregate';
export { CannotConnect } from './database/connection-url';
export * from './database/database';
export * from './database/migrations';
export * from './database/notifications';
export * from './database/protection';
export * from './decision';
export * from './eraser';
export * from './folds';
export * from './following';
export type { Loader } from './guesses';
export * from './handlers';
export * from './histories';
export * from './leases';
export * from './live-feed';
export * from './paging';
export {
  assertReadModelsFit,
  forgetReadModels,
  prepareReadModels,
  unusableModels,
} from './projections/checkpoints';
export type { Finding } from './projections/comparison';
export * from './projections/control';
export * from './projections/custom/custom-projections';
export type * from './projections/custom/projection-file';
export * from './projections/custom/sweeper';
export { droppedAmong } from './projections/dropped-tables';
export * from './projections/projection';
export * from './projections/projector';
export * from './projections/read-model';
export * from './projections/reader';
export * from './projections/rebuilder';
export * from './projections/table';
export * from './rate-counters';
export * from './snapshots';
export * from './store/append';
export * from './store/catalogue';
export * from './store/copy';
export * from './store/envelope';
export * from './store/event-store';
export * from './store/eventstoredb';
export * from './store/postgres/postgres-store';
export * from './store/transfer';
export * from './streams';
export * from './temporary';
export * from './topics';
export * from './unpurged-erasures';
