import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Failure } from '#libs/contracts';
import { claimRun, giveUpClaim, type Claim } from '#libs/engine';
import { Leases } from '#libs/eventing';
import { addressOf } from '../addresses';
import { Runs, type ClaimedRun } from '../runs';

export type Claimed = Omit<ClaimedRun, 'session'>;

export class ClaimRun extends Command<Claimed | undefined> {
  constructor(
    readonly runId: string,
    readonly lapsedEpoch?: number,
  ) {
    super();
  }
}

@CommandHandler(ClaimRun)
export class ClaimRunHandler implements ICommandHandler<ClaimRun> {
  constructor(
    private readonly runs: Runs,
    private readonly leases: Leases,
  ) {}

  async execute({ runId, lapsedEpoch }: ClaimRun): Promise<Claimed | undefined> {
    const address = addressOf('run', runId);
    const { state, events } = await this.runs.decideIfActive(address, (run) =>
      claimRun(run, { nodeId: this.leases.nodeId, lapsedEpoch }),
    );
    const run = state?.run;
    if (events.length === 0 || !run?.claim) return undefined;
    return { claim: { sessionId: address.sessionId, runId, epoch: run.claim.epoch }, run };
  }
}

/** With a failure, the run fails. Without one, it is left to another worker. */
export class GiveUpClaim extends Command<void> {
  constructor(
    readonly claim: Claim,
    readonly failure?: Failure,
  ) {
    super();
  }
}

@CommandHandler(GiveUpClaim)
export class GiveUpClaimHandler implements ICommandHandler<GiveUpClaim> {
  constructor(private readonly runs: Runs) {}

  async execute({ claim, failure }: GiveUpClaim): Promise<void> {
    await this.runs.decideUnder(claim, (run) => giveUpClaim(run, claim, failure));
  }
}
