export default {
  roots: ['apps', 'libs', 'projections', 'test'],
  testRegex: '\\.spec\\.ts$',
  testEnvironmentOptions: { customExportConditions: ['throughline-source', 'node'] },
  transform: {
    '\\.ts$': [
      '@swc/jest',
      { jsc: { target: 'es2023', parser: { syntax: 'typescript', decorators: true } } },
    ],
  },
  globalSetup: './test/support/global-setup.ts',
  globalTeardown: './test/support/global-teardown.ts',
  setupFilesAfterEnv: ['./test/support/after-env.ts'],
  // Only a bound for what hangs: tests wait for conditions, and assert no timings.
  testTimeout: 120_000,
  maxWorkers: 2,
};
