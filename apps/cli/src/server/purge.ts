import { EmbeddedPostgres, purgeFiles } from '#libs/adapters/embedded-postgres';
import { Projector, Reader, Sweeper, UnpurgedErasures, prepareReadModels } from '#libs/eventing';
import { Background, pause, untilAborted } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import { BadSetting, type DataFolder } from '#libs/settings';
import { READ_MODELS } from '#projections';
import type { LocalContext } from './locally';
import { StoreOpener, type Storage } from './storage';

/** A purge locks the log for a while, so it waits in order to cover several erasures at once. */
const WAIT_HOURS = 12;
const CHECK_MS = 60 * 60 * 1000;
const CATCH_UP_MS = 60_000;

/** Purges the embedded database some hours after an erasure, until it is stopped. */
export function purgeWhenDue(storage: Storage, folder: DataFolder, log: Log): Background {
  const unpurged = new UnpurgedErasures(storage.database);
  const report = log.failure('could not purge erased text from the data folder');
  const purging = new Background(report);
  purging.repeat(async (signal) => {
    if (await unpurged.anyOlderThan(WAIT_HOURS))
      await purge(storage, folder, signal).catch((error: unknown) => {
        if (!signal.aborted) report(error);
      });
    await pause(CHECK_MS, signal);
  });
  return purging;
}

/** Works beside a server on the same data folder, or without one. */
export async function purgeNow({ settings, log, teardown, signal }: LocalContext): Promise<void> {
  const { databaseUrl, dataFolder } = settings;
  if (databaseUrl)
    throw new BadSetting(
      'Only the embedded database can be purged, and DATABASE_URL names another. "Erasure" in docs/guides/audit.md says what its operator does.',
    );
  if (!EmbeddedPostgres.existsIn(dataFolder))
    throw new BadSetting(
      `There is no database in ${dataFolder.path}. Run this on the server's machine, with its THROUGHLINE_DATA_DIR.`,
    );

  const open = new StoreOpener(log, teardown);
  const url = await EmbeddedPostgres.urlIfRunning(dataFolder);
  const database = await (url
    ? open.database(url, 'the data folder', {})
    : open.embedded(dataFolder));
  const store = await open.store(settings, database);
  if (!url) {
    await prepareReadModels(database, store, READ_MODELS);
    const projecting = new Background(log.failure('the work on the read models was interrupted'));
    teardown.add(() => projecting.stop());
    projecting.repeat((stopping) => new Projector(store, database, READ_MODELS, log).run(stopping));
  }
  await purge({ database, store }, dataFolder, signal);
  if ((await database.query('select from throughline.erasures limit 1')).length > 0)
    throw new Error(
      'An erasure is unfinished, so its text is still there. A running server finishes it. Then purge again.',
    );
}

async function purge(
  { database, store }: Storage,
  folder: DataFolder,
  signal: AbortSignal,
): Promise<void> {
  await new UnpurgedErasures(database).clearAfter(async () => {
    // A lagging read model may hold erased rows. That fails the purge, but only after all else is done.
    const caughtUp = [
      new Reader(store, database).caughtUp(READ_MODELS, CATCH_UP_MS),
      new Sweeper(store, database).untilClean(CATCH_UP_MS, signal),
    ];
    await Promise.race([Promise.allSettled(caughtUp), untilAborted(signal)]);
    signal.throwIfAborted();
    const client = await database.connector.dedicated({ hasNoTimeout: true });
    // The statement under way fails with the same error.
    client.on('error', () => undefined);
    try {
      await Promise.race([purgeFiles(client, folder), untilAborted(signal)]);
      signal.throwIfAborted();
    } finally {
      await client.end();
    }
    await Promise.all(caughtUp);
  });
}
