export { serveDevice } from './device/browser';
export * from './portable';
