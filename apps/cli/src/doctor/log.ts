import {
  PostgresStore,
  assertReadModelsFit,
  collect,
  diagnoseEventStoreDb,
  findEventStoreDb,
  fold,
  emptyFold,
  type Database,
  type EventStore,
} from '#libs/eventing';
import { DEPLOYMENT_ID, deployments } from '#libs/identity';
import { messageOf } from '#libs/platform/logging';
import { DEPLOYMENT_KEY_FILE, DeploymentKey, type Settings } from '#libs/settings';
import { READ_MODELS } from '#projections';
import { failed, ok, skipped, warning, type CheckContext, type Finding } from './check';

/** Finds the faults for which a server would refuse the log, and stores nothing. */
export async function* checkLog(
  { settings, facts, teardown }: CheckContext,
  database: Database | undefined,
): AsyncIterable<Finding> {
  const { eventStoreUrl, streamPrefix } = settings;
  let store: EventStore | undefined;
  if (eventStoreUrl) {
    const warnings: string[] = [];
    try {
      const log = { warn: (message: string) => warnings.push(message) };
      store = await findEventStoreDb(eventStoreUrl, streamPrefix, log);
    } catch (error) {
      const { reason, cure } = diagnoseEventStoreDb(error);
      yield failed(`The EventStoreDB of EVENTSTORE_URL cannot be used. ${reason}`, cure);
      return;
    } finally {
      yield* warnings.map((it) => warning(it, 'Remove it from EVENTSTORE_URL.'));
    }
  } else if (database) {
    store = await PostgresStore.find(database);
  } else {
    yield skipped('It is kept in the database, which must work first.');
    return;
  }
  teardown.add(() => store?.close());
  facts.log = { fingerprint: store?.fingerprint };

  const place = eventStoreUrl ? 'EventStoreDB' : 'PostgreSQL';
  const fault = (store && (await faultOf(store, settings))) ?? (await misfitOf(database, store));
  if (fault) yield fault;
  else if (store) yield ok(`It is in ${place}, and can be read.`);
  else yield ok(`There is no log in ${place} yet. The first start will create it.`);
}

async function faultOf(store: EventStore, settings: Settings): Promise<Finding | undefined> {
  if (await store.isPartial())
    return failed(
      'It is an unfinished copy.',
      'Run the same "restore", "store copy" or "audit import" again.',
    );
  if (await store.inspector())
    return warning(
      'It is an imported copy for inspection, which is served read-only.',
      'To work on a log, name the stores of the deployment itself.',
    );
  const stream = `${deployments.category}-${DEPLOYMENT_ID}`;
  const { state } = fold(deployments, emptyFold(stream), await collect(store.read(stream)));
  const secret = settings.secret ?? (await settings.dataFolder.read(DEPLOYMENT_KEY_FILE));
  if (!state || (secret && new DeploymentKey(secret).fingerprint === state.keyFingerprint))
    return undefined;
  return failed(
    secret
      ? 'It was created with another deployment key.'
      : 'This machine lacks its deployment key.',
    `Set THROUGHLINE_SECRET to the key that the first node keeps in ${DEPLOYMENT_KEY_FILE}.`,
  );
}

async function misfitOf(
  database: Database | undefined,
  store: EventStore | undefined,
): Promise<Finding | undefined> {
  try {
    if (database) await assertReadModelsFit(database, store, READ_MODELS);
    return undefined;
  } catch (error) {
    return failed(
      messageOf(error),
      'Check DATABASE_URL, EVENTSTORE_URL and THROUGHLINE_STREAM_PREFIX, which name the stores.',
    );
  }
}
