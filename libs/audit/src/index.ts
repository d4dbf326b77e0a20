export * from './audit.module';
export { ReplayLog, ReplayStream } from './replay';
