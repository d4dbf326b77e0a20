export * from './addresses';
export { agentViewOf, agents } from './agents/agent';
export { AgentDirectory, type SessionChoices, type Terms } from './agents/directory';
export { Drafts } from './drafts';
export * from './handlers';
export * from './ports';
export * from './runs';
export * from './session';
export * from './sessions.module';
export * from './time-zone';
export { BuiltIns } from './tools/built-ins';
export { CallChecker } from './tools/call-checker';
export * from './tools/offers';
export { authorIn } from './tools/performer';
export { DeviceOffers, ToolSets, toolSets, type OfferingDevice } from './tools/tool-sets';
export * from './transcripts';

export * from './usage/ledger';

export { Watchers } from './watchers';
