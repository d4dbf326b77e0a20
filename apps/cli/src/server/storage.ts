import { EmbeddedPostgres } from '#libs/adapters/embedded-postgres';
import {
  CannotConnect,
  Database,
  DatabaseUnavailable,
  PostgresStore,
  diagnoseEventStoreDb,
  migrate,
  openEventStoreDb,
  protectionOf,
  type EventStore,
} from '#libs/eventing';
import { messageOf, type Log } from '#libs/platform/logging';
import { BadSetting, type DataFolder, type Settings } from '#libs/settings';
import type { Teardown } from './teardown';

export interface Storage {
  readonly database: Database;
  readonly store: EventStore;
}

/** Opens stores, and has them closed again. `setting` is what an error tells the user to check. */
export class StoreOpener {
  constructor(
    private readonly log: Log,
    private readonly teardown: Teardown,
  ) {}

  async embedded(folder: DataFolder): Promise<Database> {
    const postgres = await EmbeddedPostgres.start(folder, this.log);
    this.teardown.add(() => postgres.stop());
    // The user's PG* variables are meant for another server.
    return this.database(postgres.url, 'the data folder', {});
  }

  async database(url: string, setting: string, variables = process.env): Promise<Database> {
    try {
      const database = new Database(url, this.log, variables);
      this.teardown.add(() => database.close());
      await migrate(database);
      if (protectionOf(database) === 'unverified') {
        this.log.warn("the database's certificate is not checked; sslmode=verify-full checks it", {
          setting,
        });
      }
      return database;
    } catch (error) {
      const cause = error instanceof DatabaseUnavailable ? error.cause : error;
      if (cause === error && !(error instanceof CannotConnect)) throw error;
      throw new BadSetting(`Cannot connect to the database of ${setting}: ${messageOf(cause)}`);
    }
  }

  store({ eventStoreUrl, streamPrefix }: Settings, database: Database): Promise<EventStore> {
    return eventStoreUrl
      ? this.eventStoreDb(eventStoreUrl, streamPrefix, 'EVENTSTORE_URL')
      : this.postgresStore(database);
  }

  async postgresStore(database: Database): Promise<EventStore> {
    return this.closing(await PostgresStore.open(database));
  }

  async eventStoreDb(
    url: string,
    prefix: string,
    setting: string,
    { onlyReads = false } = {},
  ): Promise<EventStore> {
    const warn = (warning: string): void => {
      this.log.warn('ignoring an option of the EventStoreDB URL', { setting, warning });
    };
    try {
      return this.closing(await openEventStoreDb(url, prefix, { onlyReads, warn }));
    } catch (error) {
      const { reason, cure } = diagnoseEventStoreDb(error);
      throw new BadSetting(`Cannot use the EventStoreDB of ${setting}: ${reason} ${cure}`);
    }
  }

  private closing(store: EventStore): EventStore {
    this.teardown.add(() => store.close());
    return store;
  }
}

export async function openStorage(
  settings: Settings,
  log: Log,
  teardown: Teardown,
): Promise<Storage> {
  const storage = await openAnyStorage(settings, log, teardown);
  if (await storage.store.isPartial())
    throw new BadSetting(
      'This log is an unfinished copy. Run the same "restore", "store copy" or "audit import" again to finish it.',
    );
  return storage;
}

/** Unlike `openStorage`, this also opens a log whose copy is unfinished. */
export async function openAnyStorage(
  settings: Settings,
  log: Log,
  teardown: Teardown,
): Promise<Storage> {
  const { databaseUrl, dataFolder } = settings;
  const open = new StoreOpener(log, teardown);
  const database = await (databaseUrl
    ? open.database(databaseUrl, 'DATABASE_URL')
    : open.embedded(dataFolder));
  return { database, store: await open.store(settings, database) };
}
