import { Conflict, Failure, type SessionEvent } from '#libs/contracts';
import { endingOf, type Run } from '../runs/run';
import type { Session } from '../runs/session';
import { failRun } from './endings';
import { readSteers } from './submissions';

/** A run whose workers have died this often is probably the cause, so it fails. */
export const MAX_TAKEOVERS = 8;

/** A claim is a worker's right to write to a run. Every command of the worker carries it. */
export interface Claim {
  readonly sessionId: string;
  readonly runId: string;
  readonly epoch: number;
}

export class StaleClaim extends Conflict {
  constructor({ runId, epoch }: Claim) {
    super('stale_claim', `The claim on ${runId} with epoch ${epoch} is no longer in force.`);
  }
}

/**
 * Takes a queued run, or takes over a running one from the claim with `lapsedEpoch`, whose worker
 * is gone. Naming that epoch keeps two workers from taking the run from each other.
 */
export function claimRun(
  run: Run,
  { nodeId, lapsedEpoch }: { nodeId: string; lapsedEpoch?: number },
): SessionEvent[] {
  const isTakeover = run.status === 'RUNNING' && run.claim?.epoch === lapsedEpoch;
  if ((run.status !== 'QUEUED' || run.offer) && !isTakeover) return [];
  if (isTakeover && run.takeovers >= MAX_TAKEOVERS) {
    const detail = `${MAX_TAKEOVERS + 1} workers stopped while working on this run.`;
    return failRun(run, { code: 'run.attempts_exhausted', detail });
  }
  return claimed(run, nodeId);
}

/** Gives up the claim, and leaves the next step to an agent outside the core. */
export function offerStep(run: Run, offer: NonNullable<Run['offer']>): SessionEvent[] {
  return [{ type: 'run.offered', data: { runId: run.id, ...offer } }];
}

export function claimOffer(
  run: Run,
  { agent, nodeId }: { agent: string; nodeId: string },
): SessionEvent[] {
  return run.offer?.agent === agent ? [...claimed(run, nodeId), ...readSteers(run)] : [];
}

export function expireOffer(run: Run, now: Date): SessionEvent[] {
  if (!run.offer || now < new Date(run.offer.deadline)) return [];
  const detail = `No worker of the agent ${run.offer.agent} claimed the run in time.`;
  return failRun(run, { code: 'agent.unattended', detail });
}

function claimed(run: Run, nodeId: string): SessionEvent[] {
  const data = { runId: run.id, epoch: (run.claim?.epoch ?? 0) + 1, nodeId };
  return [{ type: run.claim ? 'run.claimed' : 'run.started', data }];
}

/** This is the fence: it refuses a worker whose run was suspended, ended or taken over. */
export function claimedRun(
  session: Session | undefined,
  claim: Claim,
): { session: Session; run: Run } {
  const run = session?.run;
  const isHeld =
    run?.id === claim.runId && run.status === 'RUNNING' && run.claim?.epoch === claim.epoch;
  if (!session || !isHeld) throw new StaleClaim(claim);
  return { session, run };
}

export function endsClaim(event: SessionEvent, { runId, epoch }: Claim): boolean {
  if (event.type === 'run.claimed') return event.data.runId === runId && event.data.epoch > epoch;
  return endingOf(event)?.runId === runId;
}

/** Fails the run, or else hands it back, so that the next worker need not wait for a lease. */
export function giveUpClaim(run: Run, { epoch }: Claim, failure?: Failure): SessionEvent[] {
  if (failure) return failRun(run, failure);
  return [{ type: 'run.released', data: { runId: run.id, epoch } }];
}
