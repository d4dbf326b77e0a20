import { Conflict, NotFound, ProjectionView, Unavailable } from '#libs/contracts';
import type { Database } from '../database/database';
import { BEGINNING, type Position } from '../store/envelope';
import { collect, type EventStore } from '../store/event-store';
import { readCheckpoints } from './checkpoints';
import { Comparison, shareOf, type Finding } from './comparison';
import type { ReadModel } from './read-model';
import type { Reader } from './reader';
import { readRebuilds, requestRebuild, type Rebuild } from './rebuilds';

export class ProjectionControl {
  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
    private readonly models: readonly ReadModel[],
    private readonly reader: Reader,
  ) {}

  /** This waits for nothing, since the status is needed most when the projector is behind. */
  async status(): Promise<ProjectionView[]> {
    const head = await this.store.head();
    // We read the rebuilds first, so that one which has just ended shows with its new checkpoint.
    const rebuilds = await readRebuilds(this.database);
    const checkpoints = await readCheckpoints(this.database);
    const lags = new Map<Position, number>();
    for (const position of new Set([...checkpoints.values()].map((it) => it.position))) {
      const [waiting] = position < head ? await collect(this.store.readAll(position, 1)) : [];
      if (waiting) lags.set(position, Math.max(0, Date.now() - Date.parse(waiting.at)) / 1000);
    }
    return this.models.map(({ name }) => {
      const { version = 0, position = BEGINNING, error = null } = checkpoints.get(name) ?? {};
      const rebuild = progressOf(rebuilds.get(name), head);
      return { name, version, position, lagSeconds: lags.get(position) ?? 0, error, rebuild };
    });
  }

  /** This only records the request. The node that runs the rebuilder does the work. */
  async rebuild(name?: string): Promise<void> {
    const models = this.named(name);
    await this.database.transaction(async (sql) => {
      for (const model of models) await requestRebuild(sql, model);
    });
  }

  /** Refuses at once what cannot be compared, and otherwise returns the comparison to run. */
  async comparison(
    name?: string,
  ): Promise<(tell: (finding: Finding) => Promise<void>, signal: AbortSignal) => Promise<void>> {
    const models = this.named(name);
    const busy = (await this.status()).find(
      (it) => it.rebuild?.error === null && (name ?? it.name) === it.name,
    );
    if (busy)
      throw new Conflict(
        'rebuild_under_way',
        `The ${busy.name} projection is being rebuilt. Verify it afterwards.`,
      );
    return async (tell, signal) => {
      // The latest writes are compared too, but a table that stays behind is compared as it stands.
      await this.reader.caughtUp(models).catch((error: unknown) => {
        if (!(error instanceof Unavailable)) throw error;
      });
      await new Comparison(this.store, tell, signal).run(this.database, models);
    };
  }

  private named(name: string | undefined): readonly ReadModel[] {
    const models = this.models.filter((model) => (name ?? model.name) === model.name);
    if (models.length === 0)
      throw new NotFound(`projection. There are ${this.models.map((it) => it.name).join(', ')}`);
    return models;
  }
}

function progressOf(rebuild: Rebuild | undefined, head: Position): ProjectionView['rebuild'] {
  if (!rebuild) return null;
  const { version, events, error, firstPosition, position } = rebuild;
  return { version, events, error, share: shareOf(firstPosition, position, head) };
}
