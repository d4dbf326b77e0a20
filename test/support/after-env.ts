import 'reflect-metadata';
import { cleanUp } from './cleanup';

/**
 * These real libraries are loaded once for each worker, and not anew for each test file. That does
 * not suit one which compares prototypes or reads variables, since the sandbox has its own.
 */
const LOADED_ONCE = [
  ...['@nestjs/common', '@nestjs/cqrs', 'fast-check'],
  ...['jszip', 'playwright-core', 'puppeteer-core', 'rxjs', 'sharp', 'yaml', 'zod', 'ws'],
  ...['@eventstore/db-client', '@grpc/grpc-js', 'google-protobuf/google/protobuf/any_pb'],
  ...[
    'streams_pb',
    'streams_grpc_pb',
    'shared_pb',
    'status_pb',
    'serverfeatures_pb',
    'serverfeatures_grpc_pb',
  ].map((name) => `@eventstore/db-client/generated/${name}`),
];
for (const name of LOADED_ONCE) jest.doMock(name, () => globalThis.ofWorker.require(name));

beforeEach(() => cleanUp.enterTest());
afterEach(() => cleanUp.leaveTest());
afterAll(() => cleanUp.leaveFile());
