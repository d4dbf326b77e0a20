import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Claim, Run } from '#libs/engine';
import { Runs } from '../runs';
import { CallAdvancer } from './call-advancer';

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
    private readonly calls: CallAdvancer,
  ) {}

  execute({ claim }: AdvanceCalls): Promise<Run | null> {
    return this.runs.decideUnder(claim, this.calls.advance);
  }
}
