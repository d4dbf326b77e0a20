import { Conflict, NotFound, ProjectionView, Unavailable } from '#libs/contracts';
import type { Database } from '../database/database';
import type { Listing, PageRequest } from '../paging';
import { BEGINNING, type Position } from '../store/envelope';
import { collect, type EventStore } from '../store/event-store';
import { Comparison, shareOf, type Finding } from './comparison';
import type { CustomProjections } from './custom/custom-projections';
import { readEntries, type Entry } from './directory';
import type { AnyRow } from './projection';
import type { ReadModel } from './read-model';
import type { Reader } from './reader';
import { cancelRebuild, readRebuilds, requestRebuild, type Rebuild } from './rebuilds';
import { readRows } from './rows';

export class ProjectionControl {
  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
    private readonly models: readonly ReadModel[],
    private readonly reader: Reader,
    private readonly custom?: CustomProjections,
  ) {}

  /** This waits for nothing, since the status is needed most when the projector is behind. */
  async status(): Promise<ProjectionView[]> {
    const head = await this.store.head();
    // We read the rebuilds first, so that one which has just ended shows with its new checkpoint.
    const rebuilds = await readRebuilds(this.database);
    const entries = await this.named(undefined);
    const lags = new Map<Position, number>();
    for (const position of new Set(entries.flatMap((it) => it.checkpoint?.position ?? []))) {
      const [waiting] = position < head ? await collect(this.store.readAll(position, 1)) : [];
      if (waiting) lags.set(position, Math.max(0, Date.now() - Date.parse(waiting.at)) / 1000);
    }
    return entries.map(({ name, key, file, version, checkpoint, error }) => {
      const rebuild = progressOf(rebuilds.get(key ?? ''), head);
      return {
        name,
        table: key === undefined ? null : `throughline.${key}`,
        file,
        version,
        position: checkpoint?.position ?? BEGINNING,
        lagSeconds: (checkpoint && lags.get(checkpoint.position)) ?? 0,
        error,
        rebuild: rebuild && file !== null ? { ...rebuild, version } : rebuild,
        rebuiltAt: checkpoint?.rebuiltAt?.toISOString() ?? null,
      };
    });
  }

  async rows(name: string, filter: string, page: PageRequest): Promise<Listing<AnyRow>> {
    const [entry] = await this.named(name);
    return readRows(this.reader, entry as Entry, filter, page);
  }

  /** This only records the request. The node that runs the rebuilder does the work. */
  async rebuild(name?: string): Promise<void> {
    const entries = await this.named(name);
    await this.database.transaction(async (sql) => {
      for (const entry of entries) {
        const { key, buildsAs } = entry;
        if (key !== undefined && buildsAs !== undefined)
          await requestRebuild(sql, { name: key, version: buildsAs });
        else if (name !== undefined) throw notLoaded(entry);
      }
    });
  }

  /** Ends a rebuild, or forgets one that has failed. The live table stays as it is. */
  async cancelRebuild(name?: string): Promise<void> {
    const rebuilds = await readRebuilds(this.database);
    for (const { name: found, key = '', checkpoint } of await this.named(name)) {
      const rebuild = rebuilds.get(key);
      if (!rebuild) continue;
      if (rebuild.version <= (checkpoint?.version ?? 0))
        await this.database.transaction((sql) => cancelRebuild(sql, key));
      else if (name !== undefined)
        throw new Conflict(
          'rebuild_under_way',
          `The ${found} projection has a new version, so its rebuild cannot be cancelled.`,
        );
    }
  }

  /** Refuses at once what cannot be compared, and otherwise returns the comparison to run. */
  async comparison(
    name: string | undefined,
    signal: AbortSignal,
  ): Promise<(tell: (finding: Finding) => Promise<void>) => Promise<void>> {
    const entries = await this.named(name);
    const rebuilds = await readRebuilds(this.database);
    const busy = entries.find(({ key = '' }) => rebuilds.get(key)?.error === null);
    if (busy)
      throw new Conflict(
        'rebuild_under_way',
        `The ${busy.name} projection is being rebuilt. Verify it afterwards.`,
      );
    const own = [...this.models, ...((await this.custom?.models(signal)) ?? [])];
    const models = entries.flatMap((entry) => {
      const model = own.find((it) => it.name === entry.key);
      if (!model && name !== undefined) throw notLoaded(entry);
      return model ?? [];
    });
    const nameOf = (key: string): string => entries.find((it) => it.key === key)?.name ?? key;
    return async (tell) => {
      // The latest writes are compared too, but a table that stays behind is compared as it stands.
      await this.reader.caughtUp(models).catch((error: unknown) => {
        if (!(error instanceof Unavailable)) throw error;
      });
      const retell = (it: Finding): Promise<void> =>
        tell(it.type === 'progress' ? it : { ...it, projection: nameOf(it.projection) });
      await new Comparison(this.store, retell, signal).run(this.database, models);
    };
  }

  private async named(name: string | undefined): Promise<Entry[]> {
    const entries = await readEntries(this.database, this.models);
    if (name === undefined) return entries;
    const entry = entries.find((it) => it.name === name);
    if (entry) return [entry];
    throw new NotFound(`projection. There are ${entries.map((it) => it.name).join(', ')}`);
  }
}

function notLoaded({ name, error }: Entry): Conflict {
  const cause = error ?? 'This node does not have the file that made its table.';
  return new Conflict('projection_stopped', `The ${name} projection is not loaded: ${cause}`);
}

function progressOf(rebuild: Rebuild | undefined, head: Position): ProjectionView['rebuild'] {
  if (!rebuild) return null;
  const { version, events, error, firstPosition, position } = rebuild;
  return { version, events, error, share: shareOf(firstPosition, position, head) };
}
