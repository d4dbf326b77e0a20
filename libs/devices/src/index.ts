export { AttachDevice } from './commands/attach-device';
export { DetachDevice } from './commands/detach-device';
export { RegisterDevice } from './commands/register-device';
export { RevokeDevice } from './commands/revoke-device';
export { SetDeviceScopes } from './commands/set-device-scopes';
export * from './device';
export * from './devices.module';
export * from './registrar';
