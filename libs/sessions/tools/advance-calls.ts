import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { advanceCalls, cancelRun, openCalls, type Claim, type Run } from '#libs/engine';
import { Limits } from '#libs/settings';
import { Runs } from '../runs';
import { CallChecker } from './call-checker';

/** Moves the run's open calls, and returns the run if it is still active. */
export class AdvanceCalls extends Command<Run | null> {
  constructor(readonly claim: Claim) {
    super();
  }
}

@CommandHandler(AdvanceCalls)
export class AdvanceCallsHandler implements ICommandHandler<AdvanceCalls> {
  constructor(
    private readonly runs: Runs,
    private readonly checker: CallChecker,
    private readonly limits: Limits,
  ) {}

  execute({ claim }: AdvanceCalls): Promise<Run | null> {
    return this.runs.decideUnder(claim, {
      gather: async (run, { session }) => {
        const calls = openCalls(run);
        if (calls.length === 0) return [];
        if (await this.runs.isOrphaned(run)) return 'orphaned' as const;
        return this.checker.assess(session, run, calls);
      },
      decide: (run, facts, { session, now }) =>
        facts === 'orphaned'
          ? cancelRun(run, 'parent_ended')
          : advanceCalls({ session, run, limits: this.limits, now }, facts),
    });
  }
}
