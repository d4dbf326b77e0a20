import { useEffect, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Copyable } from '../parts/copy';
import { Origin } from '../parts/origin';
import { hasStatus } from '../parts/queries';
import { Toast } from '../parts/states';
import { visible } from '../parts/visible';
import { useIntents, type Intent } from './intents';
import { useApproval } from './queries';

const STATUS_AFTER = { approve: 'approved', deny: 'denied' };

/** Tells the person, on any screen, of each decision or reason of theirs that came too late. */
export function OvertakenDecisions(): ReactNode {
  return Object.entries(useIntents().fields).map(
    ([id, intent]) => intent && <Overtaken key={id} id={id} intent={intent} />,
  );
}

function Overtaken({
  id,
  intent: { decision, reason },
}: {
  id: string;
  intent: Intent;
}): ReactNode {
  const { deviceId } = useAccount();
  const { change } = useIntents();
  const { data: approval, error } = useApproval(id);
  const isOver = approval !== undefined && approval.status !== 'pending';
  const isSame = decision !== undefined && approval?.status === STATUS_AFTER[decision];
  // The news of our own decision can arrive before its answer, or instead of it.
  const isOurs =
    isSame && approval.resolvedBy?.id === deviceId && (approval.reason ?? '') === reason.trim();
  const isMoot = hasStatus(error, 404) || (isOver && (isOurs || (!decision && reason === '')));
  useEffect(() => {
    if (isMoot) change({ [id]: undefined });
  }, [isMoot, id, change]);
  if (!isOver || isMoot) return null;
  return (
    <Toast tone="warn" onDismiss={() => change({ [id]: undefined })}>
      <p>
        <Ending of={approval} />{' '}
        {isSame
          ? 'You chose the same, but theirs is the decision on record.'
          : decision && `Your ${decision === 'approve' ? 'approval' : 'denial'} did not count.`}
      </p>
      {approval.reason && (
        <p className="clamped">
          Their reason: <bdi>{approval.reason}</bdi>
        </p>
      )}
      {reason !== '' && (
        <>
          <p>Your reason did not reach the agent:</p>
          <Copyable label="reason" text={reason} />
        </>
      )}
    </Toast>
  );
}

function Ending({ of: { status, resolvedBy, tool } }: { of: Schemas['Approval'] }): ReactNode {
  const call = <code>{visible(tool)}</code>;
  if (!resolvedBy)
    return (
      <>
        The request for {call} {status === 'expired' ? 'has expired' : 'was cancelled'}.
      </>
    );
  return (
    <>
      <Origin id={resolvedBy.id} /> {status === 'denied' ? 'denied' : 'approved'} {call} first.
    </>
  );
}
