export { BadSetting } from './bad-setting';
export * from './data-folder';
export * from './environment';
export * from './limits';
export * from './settings';
export * from './deployment-key';
