import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { STATUSES } from '../approvals/decide';
import { Dialog, DialogButton } from '../parts/dialog';
import { Outcome } from '../parts/outcome';
import { Time } from '../parts/time';
import { visible } from '../parts/visible';
import { Explanation } from './explanation';
import { Party } from './names';

type Call = Schemas['FoundCall'];

export function keyOfCall({ place, runId, callId }: Call): string {
  return `${place.id} ${runId} ${callId}`;
}

export function Headline({ of: { tool, excerpt } }: { of: Call }): ReactNode {
  return (
    <>
      <code>{tool ?? 'No tool'}</code>{' '}
      {excerpt === null ? (
        <span className="muted">Its arguments were erased.</span>
      ) : (
        visible(excerpt)
      )}
    </>
  );
}

export function CallItem({ of: call }: { of: Call }): ReactNode {
  const { callId, proposedAt, askedBy, approval, device, place, outcome } = call;
  const isOffline = place.kind === 'trail';
  const explanation = (
    <Dialog title="How this call came about">
      <Explanation callId={callId} />
    </Dialog>
  );
  return (
    <li className="finding">
      <div className="grow">
        <Headline of={call} />
        <small className="particulars">
          <Time at={proposedAt} />
          {askedBy && (
            <span>
              Asked by <Party of={askedBy} />
            </span>
          )}
          {approval && (
            <span>
              {approval.by ? `${STATUSES[approval.status][1]} by ` : `Approval: ${approval.status}`}
              {approval.by && <Party of={approval.by} />}
            </span>
          )}
          {device && (
            <span>
              On <Party of={device} />
            </span>
          )}
          <span>
            {isOffline ? 'Offline, as reported in' : 'In'} <Party of={place} />
          </span>
        </small>
      </div>
      {outcome && <Outcome of={outcome} />}
      {!isOffline && (
        <DialogButton className="quiet" dialog={explanation}>
          Explain
        </DialogButton>
      )}
    </li>
  );
}
