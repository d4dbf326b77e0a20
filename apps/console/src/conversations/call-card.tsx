import { Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Decide, Decision } from '../approvals/decide';
import { Explanation } from '../audit/explanation';
import { useAction } from '../parts/actions';
import { Dialog, DialogButton } from '../parts/dialog';
import { ActionButton } from '../parts/form';
import { Origin, Place } from '../parts/origin';
import { Outcome, Result, Verdict } from '../parts/outcome';
import { Facts } from '../parts/page';
import { Badge, Notice, Problem, Spinner } from '../parts/states';
import { Deadline } from '../parts/time';
import { Value } from '../parts/value';
import { visible } from '../parts/visible';
import type { Call, Turn } from './transcript';

interface Props {
  readonly call: Call;
  readonly suspension: Turn['suspension'];
}

export function CallCard({ call, suspension }: Props): ReactNode {
  const { approval, resolution, judgement, result, lateResult, childSessionId } = call;
  const isAsking = approval !== undefined && !resolution && !result;
  const tool = visible(call.tool);
  return (
    <div
      className={isAsking ? 'card stack call asking' : 'card stack call'}
      role="group"
      tabIndex={-1}
      aria-label={`Call of ${tool}`}
    >
      <div className="row">
        <Wrench className="muted" />
        <code className="grow">{tool}</code>
        {result ? (
          <Outcome of={(lateResult ?? result).outcome} />
        ) : isAsking || suspension ? (
          <Badge tone="warn">{isAsking ? 'Needs approval' : 'Waiting'}</Badge>
        ) : (
          <Badge>
            <Spinner /> {call.isRunning ? 'Running' : 'Queued'}
          </Badge>
        )}
      </div>
      <Value of={call.arguments} isWhole={isAsking} key={String(isAsking)} />
      <Facts
        of={{
          Where: <Place tool={call.tool} deviceId={call.deviceId} />,
          Gate: judgement && <Verdict of={judgement} />,
          Expires: isAsking && <Deadline at={approval.expiresAt} />,
          Decision: resolution && <Decision of={resolution} />,
          Delegated: childSessionId && (
            <Link href={`/sessions/${childSessionId}`}>Open its conversation</Link>
          ),
        }}
      />
      {suspension?.kind === 'HAND_OFF' && <DeviceWait of={suspension} />}
      {call.progress && !result && <small className="clamped">{visible(call.progress)}</small>}
      {isAsking && <Decide key={approval.approvalId} id={approval.approvalId} />}
      {result && lateResult && (
        <Notice tone="warn">
          The device answered after the call had ended as {result.outcome}. The model will be told
          with your next message.
        </Notice>
      )}
      {result && <Result of={lateResult ?? result} />}
      {result && (
        <DialogButton
          needs="auditor"
          className="quiet"
          dialog={
            <Dialog title="How this call came about">
              <Explanation callId={call.id} />
            </Dialog>
          }
        >
          Explain
        </DialogButton>
      )}
    </div>
  );
}

function DeviceWait({ of }: { of: Extract<Turn['suspension'], { kind: 'HAND_OFF' }> }): ReactNode {
  const action = useAction((client) => client.stopWaiting(of.runId, of.callId));
  return (
    <>
      <Notice tone="warn">
        Waiting for <Origin id={of.deviceId} /> to come online. The wait ends{' '}
        <Deadline at={of.deadline} />.
      </Notice>
      <Problem error={action.error} />
      <ActionButton needs="run.cancel" action={action}>
        Go on without it
      </ActionButton>
    </>
  );
}
