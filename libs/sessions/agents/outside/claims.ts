import { Injectable } from '@nestjs/common';
import { Forbidden, NotFound } from '#libs/contracts';
import { StaleClaim, type Claim, type Run } from '#libs/engine';
import { Leases, type Author } from '#libs/eventing';
import { derivedId, originOf, type Caller, type Grant } from '#libs/identity';
import { addressOf } from '../../addresses';
import type { ClaimedRun } from '../../local-worker';
import type { RunDecision } from '../../run-decision';
import { Runs } from '../../runs';

export interface OutsideClaim extends ClaimedRun {
  /** The claim lasts as long as the lease of this holder. */
  readonly holder: string;
  readonly leaseSeconds: number;
  readonly messageId: string;
}

const CLAIM_ID = /^(.+)-(\d{1,9})-(\d{1,3})$/;

/** The id includes the length of the lease, so that any node can renew it. */
export function claimIdOf({ runId, epoch }: Claim, leaseSeconds: number): string {
  return `${runId}-${epoch}-${leaseSeconds}`;
}

export function agentServedBy({ agent, roles }: Grant): string {
  if (roles.includes('owner') || roles.includes('admin'))
    throw new Forbidden(
      'An owner or admin key cannot serve an agent, because it could approve its own calls. Issue a key with only the role worker.',
    );
  if (agent === undefined)
    throw new Forbidden('This key serves no agent. Issue a key that names the agent.');
  return agent;
}

export function workerAuthor({ credential }: Caller, { runId }: Pick<Claim, 'runId'>): Author {
  return { actor: originOf(credential), correlationId: runId };
}

/** Checks and ends the claims of outside agents. A claim serves its holder for one step. */
@Injectable()
export class OutsideClaims {
  constructor(
    private readonly runs: Runs,
    private readonly leases: Leases,
  ) {}

  async heldBy(caller: Caller, claimId: string): Promise<OutsideClaim> {
    agentServedBy(caller);
    const [, runId, epoch, leaseSeconds] = CLAIM_ID.exec(claimId) ?? [];
    if (runId === undefined) throw new NotFound('claim');
    const claim = { sessionId: addressOf('run', runId).sessionId, runId, epoch: Number(epoch) };
    const { session, run } = await this.runs.claimed(claim);
    const holder = run.claim?.nodeId ?? '';
    if (!Leases.isGuestOf(caller.credential.id, holder)) throw new StaleClaim(claim);
    const messageId = derivedId('message', runId, claim.epoch);
    return { claim, session, run, holder, leaseSeconds: Number(leaseSeconds), messageId };
  }

  async conclude(
    caller: Caller,
    { claim, holder }: OutsideClaim,
    decision: RunDecision,
  ): Promise<Run | null> {
    const run = await this.runs.decideUnder(claim, decision, workerAuthor(caller, claim));
    await this.leases.dismissGuest(holder);
    return run;
  }
}
