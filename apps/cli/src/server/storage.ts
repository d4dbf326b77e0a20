import { Database, DatabaseUnavailable, migrate } from '#libs/database';
import { EmbeddedPostgres } from '#libs/embedded-postgres';
import { PostgresStore, type EventStore } from '#libs/event-store';
import { messageOf, type Log } from '#libs/logging';
import { BadSetting, type Settings } from '#libs/settings';
import type { Teardown } from './teardown';

export interface Storage {
  readonly database: Database;
  readonly store: EventStore;
}

/** Starts or reaches PostgreSQL, migrates it, and opens the log. */
export async function openStorage(
  settings: Settings,
  log: Log,
  teardown: Teardown,
): Promise<Storage> {
  const url = settings.databaseUrl ?? (await startEmbedded(settings, log, teardown));
  const database = new Database(url, log);
  teardown.add(() => database.close());
  await migrate(database, url).catch((error: unknown) => {
    if (!(error instanceof DatabaseUnavailable)) throw error;
    const which = settings.databaseUrl ? 'the database of DATABASE_URL' : 'the embedded database';
    throw new BadSetting(`Cannot connect to ${which}: ${messageOf(error.cause)}`);
  });

  const store = await PostgresStore.open(database);
  teardown.add(() => store.close());
  return { database, store };
}

async function startEmbedded(
  { dataFolder }: Settings,
  log: Log,
  teardown: Teardown,
): Promise<string> {
  const postgres = await EmbeddedPostgres.start(dataFolder, log);
  teardown.add(() => postgres.stop());
  return postgres.url;
}
