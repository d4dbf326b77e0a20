import { createRequire } from 'node:module';
import { TestEnvironment } from 'jest-environment-node';
import pg from 'pg';
import { request } from 'undici';
import { readDescription } from './api-description.mjs';

const require = createRequire(import.meta.url);
require('fast-check').configureGlobal({ seed: Number(process.env.TEST_SEED ?? 1) });

const administration = new pg.Pool({
  connectionString: process.env.TEST_DATABASE_URL,
  idleTimeoutMillis: 60_000,
  allowExitOnIdle: true,
}).on('error', () => undefined);

/** Jest loads each test file into a new sandbox. What is costly to make lives here, once for each worker. */
const ofWorker = {
  spareHosts: { core: [], devices: [] },
  administration,
  readDescription,
  request,
  require,
};

export default class Environment extends TestEnvironment {
  constructor(...args) {
    super(...args);
    this.global.ofWorker = ofWorker;
  }
}
