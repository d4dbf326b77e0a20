import {
  Database,
  Folds,
  Following,
  LiveFeed,
  PostgresStore,
  Snapshots,
  Streams,
} from '#libs/eventing';
import { Log } from '#libs/platform/logging';
import { cleanUp } from './cleanup';

export const log = new Log('silent');

export function connect(url) {
  const database = new Database(url, log);
  cleanUp.add(() => database.close());
  return database;
}

/** The eventing of one node, in this process, with cold caches. `reads.count` counts the events it reads. */
export async function startNode(url) {
  const database = connect(url);
  const store = await PostgresStore.open(database);
  const reads = { count: 0 };
  const read = store.read.bind(store);
  store.read = async function* (...args) {
    for await (const page of read(...args)) {
      reads.count += page.length;
      yield page;
    }
  };
  const feed = new LiveFeed(store, log);
  await feed.start();
  const snapshots = new Snapshots(database, log);
  const folds = new Folds(store, snapshots);
  cleanUp.add(() => Promise.all([feed.stop(), snapshots.close()]));
  const streams = new Streams(store, folds);
  return {
    database,
    store,
    reads,
    feed,
    folds,
    streams,
    following: new Following(store, feed, streams),
  };
}
