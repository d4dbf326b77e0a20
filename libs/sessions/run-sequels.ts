import { Injectable } from '@nestjs/common';
import type { SessionEvent } from '#libs/contracts';
import { claimRun, openCalls, type Session } from '#libs/engine';
import { Leases, type Sequel } from '#libs/eventing';
import { LocalWorker } from './local-worker';
import { onRun, type RunDecision } from './run-decision';
import { CallAdvancer } from './tools/call-advancer';

/** A run that was released is missing here, because its worker has just given it up. */
export const QUEUEING = ['run.queued', 'run.resumed'];

export const CLAIMING = ['run.started', 'run.claimed'];

/**
 * Lets this node's worker act within the append that gives it something to do. It claims a run as
 * the run is submitted or resumed, and judges calls as they are proposed or taken over. No effect
 * follows until that append is stored, so the log holds what it would hold after several appends.
 */
@Injectable()
export class RunSequels {
  constructor(
    private readonly worker: LocalWorker,
    private readonly calls: CallAdvancer,
    private readonly leases: Leases,
  ) {}

  readonly after: Sequel<Session, SessionEvent> = (session, events) => {
    const run = session?.run;
    if (!run) return undefined;
    const { nodeId, actor } = this.leases;
    const includes = (types: string[]): boolean => events.some(({ type }) => types.includes(type));
    const byWorker = <Facts>(decision: RunDecision<Facts>): ReturnType<RunSequels['after']> => ({
      author: { actor, correlationId: run.id },
      decision: onRun(decision, () => ({ session, run })),
    });

    if (includes(QUEUEING) && this.worker.room > 0)
      return byWorker(() => claimRun(run, { nodeId }));
    const hasCalls = this.isOurs(session) && openCalls(run).length > 0;
    return hasCalls && includes([...CLAIMING, 'tool.proposed'])
      ? byWorker(this.calls.advance)
      : undefined;
  };

  isOurs({ run }: Session): boolean {
    return run?.status === 'RUNNING' && run.claim?.nodeId === this.leases.nodeId;
  }
}
