import { randomBytes } from 'node:crypto';
import { cleanUp } from './cleanup';
import { createDatabase } from './postgres';

/** The settings for an empty log in EventStoreDB: in the real server if there is one. */
export async function newEventStoreDbLog() {
  // gRPC takes long to load, and most test files never need it.
  const { StandIn } = await import('./eventstoredb-stand-in');
  return {
    EVENTSTORE_URL: process.env.EVENTSTORE_TEST_URL || (await StandIn.start()).url,
    THROUGHLINE_STREAM_PREFIX: `test${randomBytes(6).toString('hex')}.`,
  };
}

/** The settings for an empty log in the store that TEST_STORE chooses, beyond its database. */
export function newChosenLog() {
  return process.env.TEST_STORE === 'eventstoredb' ? newEventStoreDbLog() : {};
}

/** The settings for an empty deployment: a database, and a log in the chosen store. */
export async function newStorage() {
  return { DATABASE_URL: await createDatabase(), ...(await newChosenLog()) };
}

/** The log that these settings name. */
export async function openLog({ DATABASE_URL, EVENTSTORE_URL, THROUGHLINE_STREAM_PREFIX }) {
  const { PostgresStore, openEventStoreDb } = await import('#libs/eventing');
  const { connect } = await import('./node');
  const store = await (EVENTSTORE_URL
    ? openEventStoreDb(EVENTSTORE_URL, THROUGHLINE_STREAM_PREFIX)
    : PostgresStore.open(connect(DATABASE_URL)));
  cleanUp.add(() => store.close());
  return store;
}
