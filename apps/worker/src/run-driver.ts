import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { AgentFailure } from '#libs/adapters/model';
import type { Failure, SessionEvent } from '#libs/contracts';
import { StaleClaim, endsClaim, isInFlight, openCalls, type Claim, type Run } from '#libs/engine';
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
  type Claimed,
} from '#libs/sessions';

/** After this many ticks, the driver checks whether a call's device has been away too long. */
const WATCH_TICKS = 5;

const WAKING_EVENTS: readonly SessionEvent['type'][] = [
  'tool.settled',
  'tool.stranded',
  'approval.resolved',
];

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
  async drive({ claim, run }: Claimed, stopping: AbortSignal): Promise<void> {
    const halt = abortScope(stopping);
    const wakeup = new Wakeup();
    const subscription = this.feed
      .ofKind(sessionEvents, streamOf(sessions, claim.sessionId))
      .subscribe((event) => {
        if (endsClaim(event, claim)) halt.end();
        if (WAKING_EVENTS.includes(event.type)) wakeup.notify();
      });
    subscription.add(
      this.feed.ofPrincipal(run.submitter.principalId).subscribe(({ type }) => {
        if (type === 'device.revoked' || type === 'device.attached') wakeup.notify();
      }),
    );

    try {
      await this.advance(claim, run, wakeup, halt.signal).catch((error: unknown) =>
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

  private async advance(
    claim: Claim,
    claimed: Run,
    wakeup: Wakeup,
    signal: AbortSignal,
  ): Promise<void> {
    let run: Run | null = claimed;
    while (run?.status === 'RUNNING') {
      signal.throwIfAborted();
      if (openCalls(run).length === 0) {
        run = await this.commands.execute(new TakeStep(claim, signal));
        continue;
      }
      const seen = wakeup.count;
      run = await this.commands.execute(new AdvanceCalls(claim));
      if (run?.status !== 'RUNNING') return;
      const open = openCalls(run);
      const own = open.filter(({ dispatch }) => dispatch?.worker?.epoch === claim.epoch);
      await Promise.all(
        own.map((call) => this.commands.execute(new PerformCall(claim, call, signal))),
      );
      if (own.length === 0 && open.length > 0)
        await wakeup.wait(seen, msUntilNextCheck(run, WATCH_TICKS * this.leases.tickMs), signal);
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
