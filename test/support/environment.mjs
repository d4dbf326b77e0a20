import { TestEnvironment } from 'jest-environment-node';

/** Jest loads each test file into a new sandbox. This module outlives them, once for each worker. */
const spareHosts = { nodes: [], others: [] };

export default class Environment extends TestEnvironment {
  constructor(...args) {
    super(...args);
    this.global.spareHosts = spareHosts;
  }
}
