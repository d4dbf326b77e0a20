import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { ProjectionView } from '#libs/contracts';
import {
  ProjectionControl,
  Projector,
  Reader,
  Rebuilder,
  prepareReadModels,
  type Finding,
} from '#libs/eventing';
import { Background } from '#libs/platform/concurrency';
import { BadSetting } from '#libs/settings';
import { READ_MODELS } from '#projections';
import type { LocalContext } from './locally';
import { openStorage } from './storage';

/** Controls the read models, either through a server or on this machine's own stores. */
export interface Projections {
  readonly isLocal: boolean;
  status(): Promise<readonly ProjectionView[]>;
  rebuild(name: string | undefined): Promise<void>;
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
  const { store, database } = await openStorage(settings, log, teardown);
  await prepareReadModels(database, store, READ_MODELS);
  const reader = new Reader(store, database);
  const control = new ProjectionControl(store, database, READ_MODELS, reader);
  const working = new Background(log.failure('the work on the read models was interrupted'));
  teardown.add(() => working.stop());

  return {
    isLocal: true,
    status: () => control.status(),
    async rebuild(name) {
      await control.rebuild(name);
      working.repeat((stopping) => new Rebuilder(store, database, READ_MODELS, log).run(stopping));
    },
    async compare(name, tell) {
      const compare = await control.comparison(name);
      // A copy that was just imported has no rows yet, and comparing those would prove nothing.
      working.repeat((stopping) => new Projector(store, database, READ_MODELS, log).run(stopping));
      const wanted = READ_MODELS.filter((model) => (name ?? model.name) === model.name);
      const caughtUp = reader.caughtUp(wanted, Infinity);
      await Promise.race([caughtUp, once(signal, 'abort')]);
      await compare((finding: Finding) => Promise.resolve(finding).then(tell), signal);
    },
  };
}
