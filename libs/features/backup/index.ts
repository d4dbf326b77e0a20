export * from './restored-settings';
export { EncryptedSettings, decryptSettings, encryptedSettingsOf } from './saved-settings';
export type { SavedSettings } from './saved-settings';
