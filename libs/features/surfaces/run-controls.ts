import { Injectable } from '@nestjs/common';
import { Forbidden, type ApprovalDecision } from '#libs/contracts';
import { assertHasScope } from '#libs/identity';
import { Runs, Transcripts, addressOf, type RunAddress } from '#libs/sessions';
import { Bindings } from './bindings';
import type { Chat } from './chat';
import { answer, type Plan } from './chat-decisions';
import { decisionIn, type PairedMessage } from './message';
import { PrincipalActivity } from './ports';
import { OUTDATED, shortCodeOf } from './reply-texts';

const NOT_A_CODE =
  'That is not a code, so I have approved nothing. Write /approve alone, or with the code and then your reason.';

/** Works out which run or approval /stop, /skip, /approve and /deny mean. */
@Injectable()
export class RunControls {
  constructor(
    private readonly bindings: Bindings,
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly activity: PrincipalActivity,
  ) {}

  /** Targets the run of the chat's session, or else a run that the chat has left and still follows. */
  async stop(received: PairedMessage, chat: Chat, kind: 'stop' | 'skip'): Promise<Plan> {
    assertHasScope(received.grant, 'run.cancel');
    const followed = chat.replies.flatMap(({ content }) => (content.kind === 'run' ? content : []));
    const follow = (await this.bindings.currentOf(received, chat))?.follow ?? followed.at(-1);
    const active = follow && (await this.runs.active(addressOf('run', follow.runId)));
    if (!active) return answer(`There is nothing to ${kind}.`);
    if (received.isGuest && active.run.submitter.id !== received.to.pairingId)
      throw new Forbidden('A guest can stop only what they began.');
    if (kind === 'stop') return { intent: { kind, follow } };
    const { suspension } = await this.runs.innermost(active.run);
    if (suspension?.kind !== 'HAND_OFF') return answer('I am not waiting for a device.');
    return { intent: { kind, callId: suspension.callId, follow } };
  }

  /** Without a code, the command means the approval that it replies to, or the only open one shown in this chat. */
  async resolve(
    received: PairedMessage,
    chat: Chat,
    decision: ApprovalDecision,
    argument: string,
  ): Promise<Plan> {
    if (received.isGuest) throw new Forbidden('A guest cannot approve or deny.');
    assertHasScope(received.grant, 'approval.resolve');
    const { name, reason } = decisionIn(argument);
    const named = name?.startsWith('apr_') ? name : name ? undefined : received.approvalId;
    if (named) return { intent: { kind: 'resolve', approvalId: named, decision } };
    // These words may be a mistyped code of another approval, so we must not guess which is meant.
    if (decision === 'approve' && !name && reason !== null) return answer(NOT_A_CODE);

    const pending = await this.activity.pendingApprovals(received.surface.principalId);
    const [approvalId, another] = pending.filter((id) =>
      name ? shortCodeOf(id) === name.toLowerCase() : chat.shownApprovals.includes(id),
    );
    if (another)
      return answer(
        `Several approvals are waiting. Write /${decision} and the code of the one you mean.`,
      );
    if (!approvalId) return answer('No such approval is waiting here.');
    return (await this.precedes(received, addressOf('approval', approvalId), approvalId))
      ? answer(OUTDATED)
      : { intent: { kind: 'resolve', approvalId, decision } };
  }

  /** Whether a recovered message is older than that question or approval, and so is no answer to it. */
  async precedes({ recoveredFrom }: PairedMessage, run: RunAddress, id: string): Promise<boolean> {
    if (!recoveredFrom) return false;
    const asked = (await this.transcripts.ofRun(run))?.events.find(
      ({ type, data }) =>
        (type === 'question.asked' && data.questionId === id) ||
        (type === 'approval.requested' && data.approvalId === id),
    );
    return asked !== undefined && recoveredFrom < new Date(asked.at);
  }
}
