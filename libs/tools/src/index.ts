export { AdoptPolicy, policies } from './commands/adopt-policy';
export { AdvanceCalls } from './commands/advance-calls';
export { ClearCall } from './commands/clear-call';
export { RecordResult } from './commands/record-result';
export * from './offers';
export * from './open-calls';
export { ExplainCall } from './queries/explain-call';
export { DeviceOffers, toolSets, type OfferingDevice } from './tool-sets';
export * from './tools.module';
