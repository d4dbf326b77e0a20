import { Background, abortScope, pause, untilAborted, untilBeat } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import type { Database } from '../../database/database';
import type { Leases } from '../../leases';
import type { EventStore } from '../../store/event-store';
import { isTemporary } from '../../temporary';
import { Projector } from '../projector';
import { storable, type ReadModel } from '../read-model';
import { Rebuilder } from '../rebuilder';
import { CustomModel } from './custom-model';
import type { LoadedFile, ProjectionFile } from './projection-file';
import {
  announceFiles,
  hasCode,
  lockTables,
  readFiles,
  readTables,
  registerTable,
  unregisterTable,
} from './registry';
import { Sweeper } from './sweeper';

const SWEEP_MS = 2000;

/**
 * Runs the projections in this node's folder. Each has a lease, a projector and a rebuilder of its
 * own, so it runs on some node that has its file, and the built-in ones never wait for it.
 */
export class CustomProjections {
  private readonly loaded: readonly LoadedFile[];
  /** These files have loaded, but PostgreSQL has refused their tables. */
  private readonly refusals = new Map<ProjectionFile, string>();
  private readonly background: Background;

  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
    private readonly leases: Leases,
    private readonly log: Log,
    /** This is undefined on a node that has no folder. */
    private readonly files: readonly ProjectionFile[] | undefined,
  ) {
    this.loaded = files?.filter((it) => 'projection' in it) ?? [];
    this.background = new Background(log.failure('a custom projection was interrupted'));
  }

  /** Tells the other nodes of the files, and makes the tables fit them before any query comes. */
  async prepare(): Promise<void> {
    if (!this.files) return;
    for (const it of this.files) if ('error' in it) this.report(it.file, it.error);
    await this.announce();
    const others = await readFiles(this.database, this.leases.nodeId);
    const inUse = (await readTables(this.database)).filter((it) => hasCode(it, others));
    const later = this.log.failure("could not prepare a custom projection's table");
    for (const loaded of this.loaded)
      if (!inUse.some(({ name }) => name === loaded.projection.table.name))
        await this.register(loaded).catch(later);
    await this.dropRemoved().catch(later);
  }

  start(): void {
    const sweeper = new Sweeper(this.store, this.database);
    this.background.repeat(async (signal) => {
      await pause(untilBeat(SWEEP_MS), signal);
      // Another node removes this one's files if its lease lapses, as in an outage.
      if (this.files) await this.announce();
      if (this.leases.mayJudgeOthers) await sweeper.sweep(signal);
    });
    for (const loaded of this.loaded)
      this.background.repeat((signal) =>
        this.refusals.has(loaded)
          ? untilAborted(signal)
          : this.leases.whileHolding(`projection:${loaded.projection.table.name}`, signal, (held) =>
              this.run(loaded, held),
            ),
      );
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  /** Lists the read models whose tables were made by this node's own code. */
  async models(signal: AbortSignal): Promise<ReadModel[]> {
    const tables = await readTables(this.database);
    return this.loaded.flatMap((loaded) => {
      const { digest, projection } = loaded;
      const table = tables.find((it) => it.name === projection.table.name && it.digest === digest);
      return table ? new CustomModel(loaded, table.generation, this.store, signal) : [];
    });
  }

  private async run(loaded: LoadedFile, held: AbortSignal): Promise<void> {
    const generation = await this.register(loaded);
    if (generation === undefined) return;
    const { store, database, log } = this;
    const { signal, end } = abortScope(held);
    const models = [new CustomModel(loaded, generation, store, signal)];
    const jobs = [Projector, Rebuilder].map((Job) =>
      new Job(store, database, models, log).run(signal),
    );
    try {
      await Promise.race(jobs);
    } catch (error) {
      if (!held.aborted) throw error;
    } finally {
      end();
      await Promise.allSettled(jobs);
    }
  }

  private async register(loaded: LoadedFile): Promise<number | undefined> {
    try {
      return await this.database.transaction(async (sql) => {
        await lockTables(sql);
        return registerTable(sql, this.store.id, loaded);
      });
    } catch (error) {
      if (isTemporary(error)) throw error;
      const explanation = loaded.supervisor.explain(error, []);
      this.refusals.set(loaded, storable(explanation));
      this.report(loaded.file, explanation);
      await this.announce();
      return undefined;
    }
  }

  /** A broken file does not tell its table's name, so while there is one, every table stays. */
  private dropRemoved(): Promise<void> {
    return this.database.transaction(async (sql) => {
      await lockTables(sql);
      const files = await readFiles(sql);
      if (files.some(({ name }) => name === null)) return;
      for (const { name } of await readTables(sql)) {
        if (files.some((it) => it.name === name)) continue;
        await unregisterTable(sql, name);
        this.log.info('dropped the table of a removed projection', { projection: name });
      }
    });
  }

  private announce(): Promise<void> {
    const files = (this.files ?? []).map((it) =>
      'error' in it
        ? { file: it.file, name: null, digest: null, error: storable(it.error) }
        : { ...it, name: it.projection.table.name, error: this.refusals.get(it) ?? null },
    );
    return announceFiles(this.database, this.leases.nodeId, files);
  }

  private report(file: string, error: string): void {
    this.log.error('a custom projection cannot run', error, { file });
  }
}
