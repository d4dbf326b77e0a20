import { isTransient, type Client, type Schemas } from '#libs/client';
import { describeFinding, type LocalCall, type ErasedSpan } from '#libs/engine';
import { Wakeup } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import type { DeviceHome, Lending } from './home';
import { Reconciler } from './reconciler';

const TICK_MS = 3000;
/** While the device is attached, a call waits this long for local approval before its hand-over. */
const LOCAL_WAIT_MS = 5 * 60_000;
const RENEW_MS = 10 * 60_000;

export function describeHandOver({ tool, handOver }: LocalCall): string {
  return handOver?.coreRunId
    ? `The call of ${tool} now waits at the core, in ${handOver.coreRunId}.`
    : `The core did not take the waiting call of ${tool}. ${handOver?.refusal ?? ''}`;
}

export function describeReport(report: Schemas['TrailReport']): string {
  const { trailId, entries, findings, findingCount } = report;
  const verdict =
    findingCount === 0
      ? 'It found nothing wrong.'
      : `It has FLAGGED it. ${findings.slice(0, 5).map(describeFinding).join(' ')}`;
  return `The core has the trail ${trailId}, of ${entries} entries. ${verdict}`;
}

export function describeErasure({ first, last }: ErasedSpan): string {
  return `Erased the entries ${first} to ${last.seq} of the trail, as the core has.`;
}

/** Runs the steps of the `Reconciler` whenever they are due, while the daemon is attached. */
export class OfflineSync {
  private readonly reconciler: Reconciler;
  private readonly news = new Wakeup();
  private attachedAt: Date | undefined;
  private renewAt = 0;
  private isOffered = false;
  /** This was the count of `news` when the core was last asked what it has erased. */
  private erasedAt: number | undefined;
  private expiresAt: string | undefined;
  private readonly reportedFailures = new Set<string>();

  constructor(
    private readonly home: DeviceHome,
    client: Client,
    private readonly lending: Lending,
    private readonly report: (news: string) => void,
  ) {
    this.reconciler = new Reconciler(home, client);
  }

  readonly onLink = (news: 'attached' | 'detached' | 'delegation'): void => {
    if (news === 'delegation') this.isOffered = true;
    else this.attachedAt = news === 'attached' ? new Date() : undefined;
    if (news === 'attached') this.reconciler.trail.forget();
    this.reportedFailures.clear();
    this.renewAt = 0;
    this.news.notify();
  };

  /** A device that has never had a delegation asks nothing, and writes nothing. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const seen = this.news.count;
      const isInUse = this.isOffered || (await this.home.profile()) !== undefined;
      if (isInUse) await this.tick().catch(this.reportFailure);
      await this.news.wait(seen, isInUse ? TICK_MS : undefined, signal);
    }
  }

  /** The core still takes the trail of a device that it has revoked. */
  async leave(): Promise<void> {
    if (!(await this.home.profile())) return;
    this.reconciler.trail.forget();
    try {
      await this.reconciler.stopAfterRevocation();
      await this.upload();
      await this.erase();
    } catch (error) {
      this.report(`Could not send the trail: ${messageOf(error)} "edge sync" tries again.`);
    }
  }

  /** A step that fails holds up no other. */
  private async tick(): Promise<void> {
    await this.home.noteTime(new Date());
    if (this.attachedAt && Date.now() >= this.renewAt) await this.renew().catch(this.reportFailure);
    if (this.attachedAt) await this.handOver(this.attachedAt).catch(this.reportFailure);
    if (this.attachedAt) await this.upload().catch(this.reportFailure);
    if (this.attachedAt && this.erasedAt !== this.news.count) await this.erase();
  }

  private async handOver(attachedAt: Date): Promise<void> {
    const before = new Date(Math.max(attachedAt.getTime(), Date.now() - LOCAL_WAIT_MS));
    for (const call of await this.reconciler.handOver(before)) this.report(describeHandOver(call));
  }

  private async renew(): Promise<void> {
    const seen = this.news.count;
    const expiresAt = await this.reconciler.renew(this.lending);
    const leftMs = expiresAt ? Date.parse(expiresAt) - Date.now() : Infinity;
    if (seen === this.news.count) this.renewAt = Date.now() + Math.min(RENEW_MS, leftMs / 4);
    if (expiresAt !== this.expiresAt)
      this.report(
        expiresAt ? `May work offline until ${expiresAt}.` : 'May no longer work offline.',
      );
    this.expiresAt = expiresAt;
  }

  private async upload(): Promise<void> {
    for await (const report of this.reconciler.upload()) this.report(describeReport(report));
  }

  private async erase(): Promise<void> {
    const seen = this.news.count;
    for (const span of await this.reconciler.erase()) this.report(describeErasure(span));
    this.erasedAt = seen;
  }

  private readonly reportFailure = (error: unknown): void => {
    const failure = `Could not reconcile the offline work with the core: ${messageOf(error)}`;
    if (!isTransient(error) && !this.reportedFailures.has(failure)) this.report(failure);
    this.reportedFailures.add(failure);
  };
}
