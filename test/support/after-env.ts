import 'reflect-metadata';
import { cleanUp } from './cleanup';

// This seeds the library when a test file loads it, which most never do.
jest.mock('fast-check', () => {
  const fc = jest.requireActual('fast-check');
  fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 1) });
  return fc;
});

beforeEach(() => cleanUp.enterTest());
afterEach(() => cleanUp.leaveTest());
afterAll(() => cleanUp.leaveFile());
