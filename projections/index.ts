export * from './agenda';
export { GetApproval, ListApprovals } from './approvals/queries';
export { GetDevice, ListDevices } from './devices/queries';
export { ListKeys } from './keys/queries';
export * from './projections.module';
export * from './read-models';
export { CountActiveRuns } from './runs/queries';
export { ListScopes } from './scopes/queries';
export { GetSession, ListSessions } from './sessions/queries';
