export { BadSetting } from './bad-setting';
export * from './config-file';
export * from './data-folder';
export * from './environment';
export * from './limits';
export * from './mistakes';
export * from './settings';
export * from './text-file';
export * from './deployment-key';
