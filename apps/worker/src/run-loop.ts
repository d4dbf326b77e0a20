import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import type { Subscription } from 'rxjs';
import type { SessionEvent } from '#libs/contracts';
import { Leases, LiveFeed } from '#libs/eventing';
import { Background, KeyedMutex, pause, untilBeat } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import {
  CLAIMING,
  ClaimRun,
  LocalWorker,
  QUEUEING,
  sessionEvents,
  sessionIdOf,
} from '#libs/sessions';
import { PendingWork } from '#projections';
import { assigneeOf } from './assignment';
import { Retries } from './retries';
import { RunDriver } from './run-driver';

/**
 * Claims the runs that are assigned to this worker as soon as the feed announces them. It also
 * sweeps the pending work, and so takes over from any worker that is gone, full or slow.
 */
@Injectable()
export class RunLoop {
  private readonly announced = new Set<string>();
  private readonly attempts = new KeyedMutex();
  private readonly retries = new Retries();
  private readonly sweeping: Background;
  private readonly claiming: Background;
  private announcements: Subscription | undefined;

  constructor(
    private readonly pendingWork: PendingWork,
    private readonly commands: CommandBus,
    private readonly worker: LocalWorker,
    private readonly driver: RunDriver,
    private readonly feed: LiveFeed,
    private readonly leases: Leases,
    log: Log,
  ) {
    this.sweeping = new Background(log.failure('could not look for runs'));
    this.claiming = new Background(log.failure('could not claim a run'));
  }

  start(): void {
    this.worker.start((claimed, stopping) => this.driver.drive(claimed, stopping));
    this.announcements = this.feed.ofKind(sessionEvents).subscribe((event) => {
      this.note(event, sessionIdOf(event));
    });
    this.sweeping.repeat(async (signal) => {
      const except = [...this.worker.runIds, ...this.attempts.keys(), ...this.retries.postponed()];
      for (const { id, epoch } of await this.pendingWork.unattendedRuns(except))
        this.attempt(id, epoch ?? undefined);
      await pause(untilBeat(this.leases.tickMs), signal);
    });
  }

  async stop(): Promise<void> {
    this.announcements?.unsubscribe();
    this.claiming.run(() => this.leases.resignAsWorker());
    await Promise.all([this.worker.stop(), this.sweeping.stop(), this.claiming.stop()]);
  }

  private note({ type, data }: SessionEvent, sessionId: string): void {
    if (!('runId' in data) || !data.runId) return;
    const { runId } = data;
    // A worker that stops releases its runs while they are still assigned to it.
    if (type === 'run.released') this.attempt(runId);
    if (CLAIMING.includes(type)) this.announced.delete(runId);
    if (!QUEUEING.includes(type)) return;
    this.announced.add(runId);
    // We let the feed finish its page first, since the same append may hold a claim.
    queueMicrotask(() => {
      if (this.announced.delete(runId) && this.isAssigned(sessionId)) this.attempt(runId);
    });
  }

  /** All runs of a session go to the same worker, which has the conversation in its cache. */
  private isAssigned(sessionId: string): boolean {
    const { nodeId, workers } = this.leases;
    return assigneeOf(sessionId, [nodeId, ...workers]) === nodeId;
  }

  private attempt(runId: string, lapsedEpoch?: number): void {
    if (this.attempts.size >= this.worker.room) return;
    const claim = (): Promise<void> => this.commands.execute(new ClaimRun(runId, lapsedEpoch));
    this.claiming.run(() => this.attempts.run(runId, () => this.retries.attempt(runId, claim)));
  }
}
