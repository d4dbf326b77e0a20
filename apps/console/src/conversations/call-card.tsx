import { Wrench } from 'lucide-react';
import { useState, type ReactNode } from 'react';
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
import type { Call } from './calls';
import { StoredThumbnail } from './thumbnail';
import type { Turn } from './transcript';

const LONG = { characters: 600, lines: 16 };

interface Props {
  readonly call: Call;
  readonly suspension: Turn['suspension'];
}

export function CallCard({ call, suspension }: Props): ReactNode {
  const { approval, resolution, judgement, result, lateResult, childSessionId } = call;
  const isAsking = approval !== undefined && !resolution && !result;
  const tool = visible(call.tool);
  const [isOpen, setOpen] = useState(false);
  const shown = lateResult ?? result;
  // Nothing is ever hidden from somebody who must decide.
  const canFold = !isAsking && [call.arguments, shown?.error ?? shown?.output].some(isLong);
  return (
    <div
      className={`card stack call ${isAsking ? 'asking' : canFold && !isOpen ? 'folded' : ''}`}
      role="group"
      tabIndex={-1}
      aria-label={`Call of ${tool}`}
    >
      <div className="row">
        <Wrench className="muted" />
        <code className="grow">{tool}</code>
        {shown ? (
          <Outcome of={shown.outcome} />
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
      {shown && <Result of={shown} />}
      {shown?.files?.map((file) => (
        <StoredThumbnail key={file.id} of={file} />
      ))}
      {canFold && (
        <button className="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : 'Show more'}
        </button>
      )}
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

function isLong(value: unknown): boolean {
  const json = JSON.stringify(value ?? null, null, 1);
  return json.length > LONG.characters || json.split(/\n|\\n/).length > LONG.lines;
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
