import { Injectable } from '@nestjs/common';
import { advanceCalls, cancelRun, openCalls, type Assessment } from '#libs/engine';
import { Limits } from '#libs/settings';
import { isOrphaned } from '../active-runs';
import type { RunDecision } from '../run-decision';
import { CallChecker } from './call-checker';

@Injectable()
export class CallAdvancer {
  constructor(
    private readonly checker: CallChecker,
    private readonly limits: Limits,
  ) {}

  /** This decision moves each open call of a run as far as it can go now. */
  readonly advance: RunDecision<Assessment[] | 'orphaned'> = {
    gather: async (run, context) => {
      const calls = openCalls(run);
      if (calls.length === 0) return [];
      if (await isOrphaned(context.others, run)) return 'orphaned';
      return this.checker.assess(context.session, run, calls, context);
    },
    decide: (run, facts, { session, now }) =>
      facts === 'orphaned'
        ? cancelRun(run, 'parent_ended')
        : advanceCalls({ session, run, limits: this.limits, now }, facts),
  };
}
