import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  DEVICE_REVOKED,
  cancelApproval,
  cancelRun,
  collectChild,
  expireApprovals,
  expireOffer,
  resumeRun,
  type IdKind,
} from '#libs/engine';
import { Grants } from '#libs/identity';
import { isOrphaned } from '../active-runs';
import { addressOf } from '../addresses';
import type { RunDecision } from '../run-decision';
import { Runs } from '../runs';
import { Transcripts } from '../transcripts';

type Expiry = 'expire approval' | 'expire offer' | 'end hand-off';
type Reaction = 'collect child' | 'cancel run' | 'cancel orphan';

/** The id is the approval's if the task is about one, and otherwise the run's. */
export type RunTask =
  | { readonly kind: Expiry | Reaction; readonly id: string }
  /** The approval's call is for the device `subjectId`. */
  | { readonly kind: 'cancel approval'; readonly id: string; readonly subjectId: string };

/** A read model only suggests a task, so each one checks in the streams that it is really due. */
export class PerformRunTask extends Command<void> {
  constructor(readonly task: RunTask) {
    super();
  }
}

@CommandHandler(PerformRunTask)
export class PerformRunTaskHandler implements ICommandHandler<PerformRunTask> {
  constructor(
    private readonly runs: Runs,
    private readonly grants: Grants,
    private readonly transcripts: Transcripts,
  ) {}

  execute({ task }: PerformRunTask): Promise<void> {
    const decide = async <Facts>(kind: IdKind, decision: RunDecision<Facts>): Promise<void> => {
      await this.runs.decideIfActive(addressOf(kind, task.id), decision);
    };
    switch (task.kind) {
      case 'expire approval':
        return decide('approval', (run, { now }) => expireApprovals(run, [task.id], now));
      case 'expire offer':
        return decide('run', (run, { now }) => expireOffer(run, now));
      case 'end hand-off':
        // This only wakes the run. The pipeline then sees whether the device is back or time is up.
        return decide('run', (run) => resumeRun(run, 'HAND_OFF'));
      case 'collect child':
        return decide('run', {
          gather: ({ suspension }) =>
            suspension?.kind === 'CHILD_RUN'
              ? this.transcripts.ofRunAsStored(addressOf('run', suspension.childRunId))
              : undefined,
          decide: (run, child, { session }) => collectChild(session, run, child),
        });
      case 'cancel run':
        return decide('run', {
          gather: (run) => this.grants.of(run.submitter),
          decide: (run, { revoked }) => (revoked ? cancelRun(run, 'submitter_revoked') : []),
        });
      case 'cancel orphan':
        return decide('run', {
          gather: (run, { others }) => isOrphaned(others, run),
          decide: (run, isOrphan) => (isOrphan ? cancelRun(run, 'parent_ended') : []),
        });
      case 'cancel approval':
        return decide('approval', {
          gather: (_, { session: { principalId } }) =>
            this.grants.of({ kind: 'device', id: task.subjectId, principalId }),
          decide: (run, { revoked }) =>
            revoked ? cancelApproval(run, task.id, DEVICE_REVOKED) : [],
        });
    }
  }
}
