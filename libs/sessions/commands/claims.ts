import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Failure } from '#libs/contracts';
import { claimRun, giveUpClaim, type Claim } from '#libs/engine';
import { Leases } from '#libs/eventing';
import { addressOf } from '../addresses';
import { LocalWorker } from '../local-worker';
import { Runs } from '../runs';

/** Claims a run for this node's worker, unless another has it. */
export class ClaimRun extends Command<void> {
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
    private readonly worker: LocalWorker,
    private readonly leases: Leases,
  ) {}

  async execute({ runId, lapsedEpoch }: ClaimRun): Promise<void> {
    const { nodeId } = this.leases;
    await this.runs.decideIfActive(addressOf('run', runId), (run) => {
      // A sweep can report a claim as lapsed that this node made while the sweep was running.
      const isDriven = run.claim && this.worker.holds(runId, run.claim.epoch);
      return claimRun(run, { nodeId, lapsedEpoch: isDriven ? undefined : lapsedEpoch });
    });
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
