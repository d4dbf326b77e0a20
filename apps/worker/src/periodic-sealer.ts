import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { Unavailable } from '#libs/contracts';
import { Leases } from '#libs/eventing';
import { FinishErasure, SealLog } from '#libs/features/audit';
import { Background, pause, abortScope, untilBeat } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { Limits } from '#libs/settings';
import { PendingWork } from '#projections';
import { Retries } from './retries';

/**
 * Seals the log at intervals, and finishes interrupted erasures, on the node that holds the lease.
 */
@Injectable()
export class PeriodicSealer {
  private readonly background: Background;
  private readonly retries = new Retries();
  private sealedAt = performance.now();

  constructor(
    private readonly pendingWork: PendingWork,
    private readonly commands: CommandBus,
    private readonly leases: Leases,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {
    this.background = new Background(log.failure('sealing was interrupted'));
  }

  start(): void {
    this.background.repeat((signal) =>
      this.leases.whileHolding('sealer', signal, (held) => this.work(held)),
    );
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  /** Each job has its own loop, so that one which waits for a projection never blocks the other. */
  private async work(held: AbortSignal): Promise<void> {
    const { signal, end } = abortScope(held);
    const loops = [
      this.repeat(() => this.sealIfDue(), signal),
      this.repeat(() => this.finishErasures(), signal),
    ];
    await Promise.allSettled(loops.map((loop) => loop.finally(end)));
    await Promise.all(loops);
  }

  /**
   * A lagging projection affects every node, so this node keeps the lease. Any other failure
   * releases the lease, since another node may succeed.
   */
  private async repeat(job: () => Promise<void>, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await job().catch((error: unknown) => {
        if (!(error instanceof Unavailable)) throw error;
        this.log.error('sealing was interrupted', error);
      });
      await pause(untilBeat(this.leases.tickMs), signal);
    }
  }

  private async sealIfDue(): Promise<void> {
    if (performance.now() - this.sealedAt < this.limits.sealIntervalSeconds * 1000) return;
    await this.commands.execute(new SealLog());
    this.sealedAt = performance.now();
  }

  private async finishErasures(): Promise<void> {
    for (const id of await this.pendingWork.unfinishedErasures(this.retries.postponed()))
      await this.retries
        .attempt(id, () => this.commands.execute(new FinishErasure(id)))
        .catch(this.log.failure('could not finish an erasure'));
  }
}
