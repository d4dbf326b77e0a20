import { Database, DatabaseUnavailable, migrate } from '#libs/database';
import { EmbeddedPostgres } from '#libs/embedded-postgres';
import {
  PostgresStore,
  StoreUnavailable,
  openEventStoreDb,
  type EventStore,
} from '#libs/event-store';
import { messageOf, type Log } from '#libs/logging';
import { BadSetting, type DataFolder, type Settings } from '#libs/settings';
import type { Teardown } from './teardown';

export interface Storage {
  readonly database: Database;
  readonly store: EventStore;
}

/** Opens stores, and has them closed again. `setting` is what an error tells the user to check. */
export class Opener {
  constructor(
    private readonly log: Log,
    private readonly teardown: Teardown,
  ) {}

  async embedded(folder: DataFolder): Promise<Database> {
    const postgres = await EmbeddedPostgres.start(folder, this.log);
    this.teardown.add(() => postgres.stop());
    return this.database(postgres.url, 'the data folder');
  }

  /** Migrated. */
  async database(url: string, setting: string): Promise<Database> {
    const database = new Database(url, this.log);
    this.teardown.add(() => database.close());
    await migrate(database, url).catch((error: unknown) => {
      if (!(error instanceof DatabaseUnavailable)) throw error;
      throw new BadSetting(
        `Cannot connect to the database of ${setting}: ${messageOf(error.cause)}`,
      );
    });
    return database;
  }

  async postgresStore(database: Database): Promise<EventStore> {
    return this.closing(await PostgresStore.open(database));
  }

  async eventStoreDb(url: string, prefix: string, setting: string): Promise<EventStore> {
    try {
      return this.closing(await openEventStoreDb(url, prefix));
    } catch (error) {
      const reason = messageOf(error instanceof StoreUnavailable ? error.cause : error);
      const hint = reason.includes('SSL routines')
        ? ' For a server without TLS, add ?tls=false.'
        : '';
      throw new BadSetting(
        `Cannot use the EventStoreDB of ${setting}: ${reason.replace(/\s*Resolution note:\s*$/, '')}${hint}`,
      );
    }
  }

  private closing(store: EventStore): EventStore {
    this.teardown.add(() => store.close());
    return store;
  }
}

/** The database and the log that the settings name. */
export async function openStorage(
  settings: Settings,
  log: Log,
  teardown: Teardown,
): Promise<Storage> {
  const storage = await openAnyStorage(settings, log, teardown);
  if (await storage.store.isPartial())
    throw new BadSetting(
      'This log is an unfinished copy. Run the same "store copy" or "audit import" again to finish it.',
    );
  return storage;
}

/** Also one whose copy is unfinished. */
export async function openAnyStorage(
  settings: Settings,
  log: Log,
  teardown: Teardown,
): Promise<Storage> {
  const { databaseUrl, dataFolder, eventStoreUrl, streamPrefix } = settings;
  const open = new Opener(log, teardown);
  const database = await (databaseUrl
    ? open.database(databaseUrl, 'DATABASE_URL')
    : open.embedded(dataFolder));
  const store = await (eventStoreUrl
    ? open.eventStoreDb(eventStoreUrl, streamPrefix, 'EVENTSTORE_URL')
    : open.postgresStore(database));
  return { database, store };
}
