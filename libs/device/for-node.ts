// This is the entry point of `throughline/client` in Node.
export * from '#libs/client/portable';
export { serveDevice } from './serve-device';
