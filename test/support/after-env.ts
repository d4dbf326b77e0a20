import 'reflect-metadata';
import fc from 'fast-check';
import { cleanUp } from './cleanup';

fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 1) });

beforeEach(() => cleanUp.enterTest());
afterEach(() => cleanUp.leaveTest());
afterAll(() => cleanUp.leaveFile());
