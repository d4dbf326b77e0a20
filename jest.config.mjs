export default {
  roots: ['apps', 'libs', 'projections', 'test'],
  testRegex: '\\.spec\\.ts$',
  testEnvironment: './test/support/environment.mjs',
  testEnvironmentOptions: {
    customExportConditions: ['throughline-source', 'node'],
    // The EventStoreDB client keeps its message types in a global.
    globalsCleanup: 'off',
  },
  transform: {
    '\\.ts$': [
      '@swc/jest',
      { jsc: { target: 'es2023', parser: { syntax: 'typescript', decorators: true } } },
    ],
    '@exodus.bytes.*\\.js$': '@swc/jest',
  },
  // Node can require an ES module, but Jest must compile it first.
  transformIgnorePatterns: ['/node_modules/(?!@exodus/bytes/)'],
  // A dynamic import names the compiled file.
  moduleNameMapper: { '^(\\./.*-store)\\.js$': '$1' },
  globalSetup: './test/support/global-setup.ts',
  globalTeardown: './test/support/global-teardown.ts',
  setupFilesAfterEnv: ['./test/support/after-env.ts'],
  testSequencer: './test/support/sequencer.mjs',
  // Only a bound for what hangs: tests wait for conditions, and assert no timings.
  testTimeout: 120_000,
  // Tests spend much of their time waiting for processes, so this suits two cores as well.
  maxWorkers: 5,
};
