import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { AgentFailure } from '#libs/adapters/model';
import type { Failure, SessionEvent } from '#libs/contracts';
import {
  StaleClaim,
  endsClaim,
  isInFlight,
  openCalls,
  type Call,
  type Claim,
  type Run,
} from '#libs/engine';
import { Leases, LiveFeed, isTemporary, streamOf } from '#libs/eventing';
import { Wakeup, abortScope } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import {
  AdvanceCalls,
  GiveUpClaim,
  PerformCall,
  TakeStep,
  sessionEvents,
  sessions,
  type ClaimedRun,
} from '#libs/sessions';

/** After this many ticks, the driver checks whether a call's device has been away too long. */
const WATCH_TICKS = 5;

/** The first check comes early, since an event may have passed just before the driver began. */
const FIRST_WATCH_TICKS = 0.25;

const WAKING_EVENTS: readonly SessionEvent['type'][] = [
  'tool.settled',
  'tool.stranded',
  'approval.resolved',
];

/** This is what the feed has told a driver. */
interface News {
  readonly wakeup: Wakeup;
  /** These are the ids of the calls that have an outcome. */
  readonly settled: ReadonlySet<string>;
}

/** Advances a claimed run until it ends or must wait. It keeps no state outside the log. */
@Injectable()
export class RunDriver {
  constructor(
    private readonly commands: CommandBus,
    private readonly feed: LiveFeed,
    private readonly leases: Leases,
    private readonly log: Log,
  ) {}

  /** When `stopping` aborts, the run is handed back for another worker. */
  async drive(claimed: ClaimedRun, stopping: AbortSignal): Promise<void> {
    const { claim, run } = claimed;
    const halt = abortScope(stopping);
    const [wakeup, settled] = [new Wakeup(), new Set<string>()];
    const subscription = this.feed
      .ofKind(sessionEvents, streamOf(sessions, claim.sessionId))
      .subscribe((event) => {
        if (endsClaim(event, claim)) halt.end();
        if (event.type === 'tool.settled') settled.add(event.data.callId);
        if (WAKING_EVENTS.includes(event.type)) wakeup.notify();
      });
    subscription.add(
      this.feed.ofPrincipal(run.submitter.principalId).subscribe(({ type }) => {
        if (type === 'device.revoked' || type === 'device.attached') wakeup.notify();
      }),
    );

    try {
      await this.advance(claimed, { wakeup, settled }, halt.signal).catch((error: unknown) =>
        halt.signal.aborted
          ? this.commands.execute(new GiveUpClaim(claim))
          : this.fail(claim, error),
      );
    } catch (error) {
      if (!(error instanceof StaleClaim)) throw error;
    } finally {
      subscription.unsubscribe();
      halt.end();
    }
  }

  private async advance(claimed: ClaimedRun, news: News, signal: AbortSignal): Promise<void> {
    const { claim } = claimed;
    const { tickMs } = this.leases;
    let run: Run | null = claimed.run;
    let seen = 0;
    for (let ticks = FIRST_WATCH_TICKS; run?.status === 'RUNNING'; ticks = WATCH_TICKS) {
      signal.throwIfAborted();
      const open: Call[] = openCalls(run);
      const own = open.filter(({ dispatch }) => dispatch?.worker?.epoch === claim.epoch);
      if (own.length > 0) {
        await Promise.all(
          own.map((call) => this.commands.execute(new PerformCall(claim, call, signal))),
        );
      } else if (open.some(isInFlight)) {
        await news.wakeup.wait(seen, msUntilNextCheck(run, ticks * tickMs), signal);
      }

      signal.throwIfAborted();
      seen = news.wakeup.count;
      const isStepOver = open.every(({ id }) => news.settled.has(id));
      run = await this.commands.execute(
        isStepOver ? new TakeStep(claimed, signal) : new AdvanceCalls(claim),
      );
    }
  }

  /** After an outage the run is left as it is, and is claimed again once the store is back. */
  private async fail(claim: Claim, error: unknown): Promise<void> {
    if (error instanceof StaleClaim || isTemporary(error)) throw error;
    let failure: Failure = {
      code: 'run.internal_error',
      detail: "The run failed with an internal error. The server's log has the cause.",
    };
    if (error instanceof AgentFailure) {
      failure = { code: error.code, detail: error.message };
      this.log.warn('a run failed', { runId: claim.runId, code: error.code });
    } else {
      this.log.error('a run failed', error, { runId: claim.runId });
    }
    await this.commands.execute(new GiveUpClaim(claim, failure));
  }
}

function msUntilNextCheck(run: Run, longestMs: number): number {
  const deadlines = run.calls
    .filter(isInFlight)
    .flatMap(({ dispatch }) => dispatch?.device?.deadline ?? []);
  return Math.min(
    longestMs,
    ...deadlines.map((deadline) => Math.max(1, Date.parse(deadline) - Date.now())),
  );
}
