import { TestEnvironment } from 'jest-environment-node';
import { request } from 'undici';
import { readDescription } from './api-description.mjs';

/** Jest loads each test file into a new sandbox. What is costly to make lives here, once for each worker. */
const ofWorker = { spareHosts: { core: [], devices: [] }, readDescription, request };

export default class Environment extends TestEnvironment {
  constructor(...args) {
    super(...args);
    this.global.ofWorker = ofWorker;
  }
}
