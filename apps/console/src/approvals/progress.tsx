import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Place } from '../parts/origin';
import { OUTCOMES } from '../parts/outcome';
import { Badge, Notice, Spinner } from '../parts/states';
import { visible } from '../parts/visible';
import { Decision, STATUSES } from './decide';

type Props = { readonly of: Schemas['Approval'] };

const CALL_STATUSES = {
  queued: ['plain', 'Queued'],
  waiting_for_device: ['warn', 'Waiting for its device'],
  running: ['plain', 'Running'],
  ...OUTCOMES,
  succeeded: ['good', 'Done'],
  denied: ['bad', 'Blocked'],
} as const;

function standingOf({ status, callStatus }: Props['of']) {
  const [tone, label] = callStatus ? CALL_STATUSES[callStatus] : STATUSES[status];
  return { tone, label };
}

export function Standing({ of }: Props): ReactNode {
  const { tone, label } = standingOf(of);
  return (
    <Badge tone={tone}>
      {of.callStatus === 'running' && <Spinner />} {label}
    </Badge>
  );
}

/** Says who decided an approval, and what has come of its call. */
export function Aftermath({ of }: Props): ReactNode {
  return (
    <Notice tone={standingOf(of).tone}>
      <Decision of={of} />
      {of.callStatus && (
        <p>
          <strong>
            <Progress of={of} />
          </strong>
        </p>
      )}
      {of.callError && <small dir="auto">{visible(of.callError)}</small>}
    </Notice>
  );
}

function Progress({ of: { callStatus, tool, deviceId } }: Props): ReactNode {
  const place = <Place tool={tool} deviceId={deviceId} />;
  // Such a call only hands the approval to the program that asked, which then acts by itself.
  if (tool === 'conversation.request_approval' && callStatus === 'succeeded')
    return 'The program that asked may go ahead.';
  switch (callStatus) {
    case 'queued':
      return 'It is waiting for its turn.';
    case 'waiting_for_device':
      return <>It is waiting for {place} to come online.</>;
    case 'running':
      return <>It is running on {place}.</>;
    case 'succeeded':
      return <>It was done on {place}.</>;
    case 'failed':
      return 'It failed.';
    case 'uncertain':
      return 'It may have taken effect. Check before you repeat it.';
    default:
      return 'It was not carried out.';
  }
}
