import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Claim, Run, Session } from '#libs/engine';
import { Background, atMost } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';

const MAX_RUNS = 1024;
const DRAIN_MS = 5000;

export interface ClaimedRun {
  readonly claim: Claim;
  readonly session: Session;
  readonly run: Run;
}

/** A driver advances a run. When `stopping` aborts, it hands the run back. */
type Driver = (claimed: ClaimedRun, stopping: AbortSignal) => Promise<void>;

/** Holds this node's claims, and gives each to a driver. On a pure gateway it is never started. */
@Injectable()
export class LocalWorker implements OnModuleDestroy {
  private readonly claims = new Set<Claim>();
  private readonly driving: Background;
  private driver: Driver | undefined;
  private isStopping = false;

  constructor(log: Log) {
    this.driving = new Background(log.failure('a run was interrupted'));
  }

  /** This many more runs may be claimed. Submissions that are in flight can exceed it a little. */
  get room(): number {
    return this.driver && !this.isStopping ? MAX_RUNS - this.claims.size : 0;
  }

  get runIds(): string[] {
    return [...this.claims].map(({ runId }) => runId);
  }

  holds(runId: string, epoch: number): boolean {
    return [...this.claims].some((claim) => claim.runId === runId && claim.epoch === epoch);
  }

  start(driver: Driver): void {
    this.driver = driver;
  }

  /** Only the append that stored a claim may pass it here, so that no claim gets two drivers. */
  take(claimed: ClaimedRun): void {
    this.claims.add(claimed.claim);
    this.driving.run(async () => {
      try {
        await this.driver?.(claimed, this.driving.signal);
      } finally {
        this.claims.delete(claimed.claim);
      }
    });
  }

  /** Takes no more runs, gives the active ones a little time to finish, and releases the rest. */
  async stop(): Promise<void> {
    this.isStopping = true;
    await atMost(DRAIN_MS, this.driving.idle());
    await this.driving.stop();
  }

  /** A request that was still in flight at `stop` may have claimed a run, which is then released. */
  onModuleDestroy(): Promise<void> {
    return this.driving.stop();
  }
}
