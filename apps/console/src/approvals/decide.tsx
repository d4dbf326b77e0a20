import './approvals.css';
import { useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { ForgetPreview } from '../library/forget';
import { useAction } from '../parts/actions';
import { TextField } from '../parts/form';
import { Origin } from '../parts/origin';
import { hasStatus } from '../parts/queries';
import { Notice, Problem } from '../parts/states';
import { useIntents } from './intents';
import { useApproval } from './queries';

export function Decide({ id }: { id: string }): ReactNode {
  const { can } = useAccount();
  const queries = useQueryClient();
  const intents = useIntents();
  const intent = intents.fields[id];
  const reason = intent?.reason ?? '';
  const [hadReason] = useState(reason !== '');
  const { mutate, isPending, isSuccess, error } = useAction(
    async (client, _, decision: Schemas['Decision']['decision']) => {
      intents.change({ [id]: { reason, decision } });
      try {
        const resolved = await client.resolveApproval(id, decision, reason.trim() || undefined);
        if (!resolved.alreadyResolved) intents.change({ [id]: undefined });
      } catch (refusal) {
        // The shell tells of a lost race, on a device that can read the approval.
        if (!hasStatus(refusal, 409) || !can('approval.read')) throw refusal;
      }
    },
    {
      // The button is about to disappear, which would lose the keyboard focus.
      onMutate: () =>
        document.activeElement?.closest<HTMLElement>('.card')?.focus({ preventScroll: true }),
      onSettled: () => void queries.invalidateQueries({ queryKey: ['approval', id] }),
    },
  );
  const disabled = isPending || isSuccess;
  const approval = useApproval(id).data;
  if (!can('approval.resolve'))
    return <small>This device cannot decide. Use one with the scope approval.resolve.</small>;
  return (
    <>
      {approval?.deviceAsleep && (
        <Notice tone="warn">Its device is asleep, so the call will wait for it.</Notice>
      )}
      {approval?.tool === 'memory.forget' && <ForgetPreview of={approval} />}
      <details open={hadReason}>
        <summary>Give a reason</summary>
        <TextField
          label={<span className="visually-hidden">Reason</span>}
          hint="The agent reads it, whether you approve or deny."
          dir="auto"
          readOnly={disabled}
          value={reason}
          onChange={(typed) => intents.change({ [id]: { ...intent, reason: typed } })}
        />
      </details>
      <Problem error={error} />
      <div className="decide">
        <button disabled={disabled} onClick={() => mutate('deny')}>
          Deny
        </button>
        <button className="primary" disabled={disabled} onClick={() => mutate('approve')}>
          Approve
        </button>
      </div>
    </>
  );
}

export const STATUSES = {
  pending: ['warn', 'Waiting'],
  approved: ['good', 'Approved'],
  denied: ['bad', 'Denied'],
  expired: ['plain', 'Expired'],
  cancelled: ['plain', 'Cancelled'],
  void: ['plain', 'Void'],
} as const;

export type Resolution = Pick<Schemas['Approval'], 'status' | 'resolvedBy' | 'reason'>;

export function Decision({ of: { status, resolvedBy, reason } }: { of: Resolution }): ReactNode {
  if (status === 'void') return 'Void: its approver may no longer approve.';
  return (
    <>
      {STATUSES[status][1]}
      {resolvedBy && (
        <>
          {' by '}
          <Origin id={resolvedBy.id} />
        </>
      )}
      {reason && (
        <small dir="auto">
          <q>{reason}</q>
        </small>
      )}
    </>
  );
}
