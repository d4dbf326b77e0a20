import { Background, Wakeup, pause, abortScope, untilBeat } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import type { Database } from '../database/database';
import { BEGINNING } from '../store/envelope';
import { PAGE_EVENTS, type EventStore } from '../store/event-store';
import {
  READER_WAITS,
  clearFailures,
  prepareReadModels,
  readCheckpoints,
  recordFailure,
  unusableModels,
  type Checkpoint,
} from './checkpoints';
import { CheckpointMoved, Group, ProjectionSlow, type Member } from './group';
import { ProjectionFailed, type ReadModel } from './read-model';

const WATCH_MS = 2000;
const AFTER_ERROR_MS = 1000;

/** A rest makes the next page larger and each event cheaper. A waiting reader cuts it short. */
const REST_MS = 500;
const BUSY_STREAMS = 4;
const SHORTEST_BUSY_REST_MS = 30;

/**
 * Feeds the read models as one group, from one read of the log. One that is slow, or far behind,
 * catches up on a read of its own and then rejoins, so the others never wait for it.
 */
export class Projector {
  private readonly slow = new Set<ReadModel>();
  private readonly apart = new Set<ReadModel>();
  private readonly rejoins = new Wakeup();
  private readonly readers = new Wakeup();
  private readonly catchingUp: Background;

  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
    private readonly models: readonly ReadModel[],
    private readonly log: Log,
  ) {
    this.catchingUp = new Background(log.failure('a projection could not catch up'));
  }

  /** Runs until aborted. A read model that fails stops alone, and is tried again by the next run. */
  async run(signal: AbortSignal): Promise<void> {
    await clearFailures(this.database, this.models);
    const running = abortScope(signal);
    const stopListening = this.database.notifications.listen(READER_WAITS, this.readers.notify);
    try {
      while (!signal.aborted)
        await this.follow(running.signal).catch((error: unknown) => this.recover(error));
    } finally {
      stopListening();
      running.end();
      await this.catchingUp.idle();
    }
  }

  /** Returns whenever the group must be formed anew. */
  private async follow(signal: AbortSignal): Promise<void> {
    const seen = this.rejoins.count;
    const present = this.models.filter((model) => !this.apart.has(model));
    await prepareReadModels(this.database, this.store, this.models);
    const checkpoints = await readCheckpoints(this.database);
    const unusable = await unusableModels(this.database, present);
    const working = present.flatMap((model): Member[] => {
      const checkpoint = checkpoints.get(model.name);
      if (!checkpoint || checkpoint.error || unusable.includes(model)) return [];
      return [{ model, version: checkpoint.version, position: checkpoint.position }];
    });
    const members = working.filter(({ model }) => !this.slow.has(model));
    for (const member of working) if (!members.includes(member)) this.splitOff([member], signal);

    const group = new Group(this.store.id, this.database, members);
    const pass = abortScope(signal);
    const watching = this.untilReset(members, checkpoints, seen, pass.signal).then(
      pass.end,
      pass.end,
    );
    try {
      const pages = members.length > 0 ? this.store.subscribe(group.position, pass.signal) : [];
      for await (const page of pages) {
        const end = page.at(-1)?.position ?? BEGINNING;
        if (members.some(({ position }) => position > end)) {
          const behind = members.filter(({ position }) => position < end);
          this.splitOff(behind, signal);
          return;
        }
        const remindersSeen = this.readers.count;
        await group.take(page, signal);
        if (page.length >= PAGE_EVENTS / 2) continue;
        const isBusy = new Set(page.map(({ stream }) => stream)).size >= BUSY_STREAMS;
        if (isBusy) await pause(SHORTEST_BUSY_REST_MS, signal);
        await this.readers.wait(remindersSeen, REST_MS, pass.signal);
      }
      await watching;
    } finally {
      pass.end();
    }
  }

  /** Lets these members catch up alone, until they reach the head of the log or fail. */
  private splitOff(members: readonly Member[], signal: AbortSignal): void {
    for (const { model } of members) this.apart.add(model);
    this.catchingUp.run(async () => {
      try {
        await this.catchUp(members, signal).catch((error: unknown) => this.recover(error));
      } catch (error) {
        await pause(AFTER_ERROR_MS, signal);
        throw error;
      } finally {
        for (const { model } of members) this.apart.delete(model);
        this.rejoins.notify();
      }
    });
  }

  private async catchUp(members: readonly Member[], signal: AbortSignal): Promise<void> {
    const group = new Group(this.store.id, this.database, members);
    for await (const page of this.store.readAll(group.position)) {
      await group.take(page, signal);
      if (signal.aborted) return;
    }
    for (const { model } of members) this.slow.delete(model);
  }

  private async recover(error: unknown): Promise<void> {
    if (error instanceof ProjectionSlow) {
      this.slow.add(error.model);
    } else if (error instanceof ProjectionFailed) {
      this.log.error('a projection has stopped', error, { projection: error.projection });
      await recordFailure(this.database, error.projection, error.message);
    } else if (!(error instanceof CheckpointMoved)) {
      throw error;
    }
  }

  /** Notices a reset checkpoint or a rejoining member, even if no event comes. */
  private async untilReset(
    working: readonly Member[],
    before: ReadonlyMap<string, Checkpoint>,
    seen: number,
    signal: AbortSignal,
  ): Promise<void> {
    for (;;) {
      await this.rejoins.wait(seen, untilBeat(WATCH_MS), signal);
      if (signal.aborted || this.rejoins.count !== seen) return;
      const reached = new Map(working.map(({ model, position }) => [model.name, position]));
      const checkpoints = await readCheckpoints(this.database);
      const wasReset = ({ name }: ReadModel): boolean => {
        const checkpoint = checkpoints.get(name);
        const { version, error } = before.get(name) ?? {};
        if (!checkpoint || checkpoint.version !== version || checkpoint.error !== error)
          return true;
        return checkpoint.position < (reached.get(name) ?? BEGINNING);
      };
      if (this.models.some(wasReset)) return;
    }
  }
}
