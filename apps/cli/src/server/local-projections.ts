import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { ProjectionView } from '#libs/contracts';
import {
  CustomProjections,
  Leases,
  ProjectionControl,
  Projector,
  Reader,
  Rebuilder,
  droppedAmong,
  prepareReadModels,
  type AnyRow,
  type Finding,
  type PageRequest,
} from '#libs/eventing';
import { Background } from '#libs/platform/concurrency';
import { BadSetting } from '#libs/settings';
import { READ_MODELS } from '#projections';
import type { LocalContext } from './locally';
import { loadProjectionFiles } from './projection-files';
import { openStorage } from './storage';

/** Controls the read models, either through a server or on this machine's own stores. */
export interface Projections {
  readonly isLocal: boolean;
  status(): Promise<readonly ProjectionView[]>;
  rows(
    name: string,
    where: string | undefined,
    page: PageRequest,
  ): Promise<{ readonly items: readonly AnyRow[]; readonly nextCursor: string | null }>;
  rebuild(name: string | undefined): Promise<void>;
  cancelRebuild(name: string | undefined): Promise<void>;
  compare(name: string | undefined, tell: (finding: Finding) => void): Promise<void>;
}

/** Checkpoints let this process work on the read models safely, even beside a running node. */
export async function localProjections(
  { settings, log, teardown, signal }: LocalContext,
  unreachable: Error,
): Promise<Projections> {
  if (!settings.databaseUrl && !existsSync(settings.dataFolder.pathOf('postgres')))
    throw new BadSetting(
      `${unreachable.message} There is also no database in ${settings.dataFolder.path}.`,
    );
  const files = await loadProjectionFiles(settings);
  const { store, database } = await openStorage(settings, log, teardown);
  // A dropped table stays missing until it is needed, so that the status tells of it.
  const dropped = await droppedAmong(
    database,
    READ_MODELS.map(({ name }) => name),
  );
  await prepareReadModels(
    database,
    store,
    READ_MODELS.filter(({ name }) => !dropped.includes(name)),
  );

  const leases = new Leases(database, log, settings.limits.leaseSeconds);
  await leases.join();
  teardown.add(() => leases.leave());
  // The lock on the data folder proves that no node uses an embedded database.
  if (!settings.databaseUrl) await leases.forgetOthers();
  const custom = new CustomProjections(store, database, leases, log, files);
  await custom.prepare();
  teardown.add(() => custom.stop());

  const reader = new Reader(store, database);
  const control = new ProjectionControl(store, database, READ_MODELS, reader, custom);
  const working = new Background(log.failure('the work on the read models was interrupted'));
  teardown.add(() => working.stop());
  let projecting: Promise<unknown> | undefined;

  /** A copy that was just imported has no rows yet, and showing or comparing those would mislead. */
  async function catchUp(name: string | undefined): Promise<void> {
    const wanted = (await control.status()).filter((it) => (name ?? it.name) === it.name);
    const builtIn = READ_MODELS.filter((model) => wanted.some((it) => it.name === model.name));
    const own = (await custom.models(signal)).filter(({ table }) =>
      wanted.some((it) => it.table === table.qualifiedName && it.error === null),
    );
    await prepareReadModels(database, store, builtIn);
    working.repeat((stopping) => new Projector(store, database, builtIn, log).run(stopping));
    custom.start();
    // One that has stopped holds up no other, and the command then reports it.
    const waits = [builtIn, ...own.map((it) => [it])].map((it) => reader.caughtUp(it, Infinity));
    await Promise.race([Promise.allSettled(waits), once(signal, 'abort')]);
    signal.throwIfAborted();
  }

  return {
    isLocal: true,
    status: () => control.status(),
    async rows(name, where = '', page) {
      await (projecting ??= catchUp(name));
      return control.rows(name, where, page);
    },
    async rebuild(name) {
      await control.rebuild(name);
      working.repeat((stopping) => new Rebuilder(store, database, READ_MODELS, log).run(stopping));
      custom.start();
    },
    cancelRebuild: (name) => control.cancelRebuild(name),
    async compare(name, tell) {
      const compare = await control.comparison(name, signal);
      await catchUp(name);
      await compare((finding: Finding) => Promise.resolve(finding).then(tell));
    },
  };
}
