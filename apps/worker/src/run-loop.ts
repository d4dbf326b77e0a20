import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import type { Subscription } from 'rxjs';
import { Leases, LiveFeed } from '#libs/eventing';
import { Background, KeyedMutex, atMost, pause, untilBeat } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { ClaimRun, sessionEvents } from '#libs/sessions';
import { PendingWork } from '#projections';
import { Retries } from './retries';
import { RunDriver } from './run-driver';

const MAX_RUNS = 1024;
const DRAIN_MS = 5000;

/**
 * Claims a run as soon as the feed announces it, and sweeps the pending work for any that it
 * missed.
 */
@Injectable()
export class RunLoop {
  /** A run can be queued again while its last driver is still leaving, so attempts take turns. */
  private readonly attempts = new KeyedMutex();
  private readonly retries = new Retries();
  private readonly sweeping: Background;
  private readonly driving: Background;
  private announcements: Subscription | undefined;

  constructor(
    private readonly pendingWork: PendingWork,
    private readonly commands: CommandBus,
    private readonly driver: RunDriver,
    private readonly feed: LiveFeed,
    private readonly leases: Leases,
    log: Log,
  ) {
    this.sweeping = new Background(log.failure('could not look for runs'));
    this.driving = new Background(log.failure('a run was interrupted'));
  }

  start(): void {
    this.announcements = this.feed.ofKind(sessionEvents).subscribe(({ type, data }) => {
      if (type === 'run.queued' || type === 'run.resumed' || type === 'run.released')
        this.attempt(data.runId);
    });
    this.sweeping.repeat(async (signal) => {
      const except = [...this.attempts.keys(), ...this.retries.postponed()];
      for (const { id, epoch } of await this.pendingWork.unattendedRuns(except)) {
        this.attempt(id, epoch ?? undefined);
      }
      await pause(untilBeat(this.leases.tickMs), signal);
    });
  }

  /** Stops claiming, gives the active runs a little time to finish, and releases the rest. */
  async stop(): Promise<void> {
    this.announcements?.unsubscribe();
    await this.sweeping.stop();
    await atMost(DRAIN_MS, this.driving.idle());
    await this.driving.stop();
  }

  private attempt(runId: string, lapsedEpoch?: number): void {
    if (this.attempts.size >= MAX_RUNS) return;
    this.driving.run(() =>
      this.attempts.run(runId, async () => {
        // This attempt may have waited behind a driver that has just released the run.
        if (this.driving.signal.aborted) return;
        const claimed = await this.retries.attempt(runId, () =>
          this.commands.execute(new ClaimRun(runId, lapsedEpoch)),
        );
        if (claimed) await this.driver.drive(claimed, this.driving.signal);
      }),
    );
  }
}
