import './approvals.css';
import { useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { ForgetPreview } from '../library/forget';
import { useAction } from '../parts/actions';
import { TextField } from '../parts/form';
import { Origin } from '../parts/origin';
import { Notice, Problem } from '../parts/states';
import { useApproval } from './queries';

export function Decide({ id }: { id: string }): ReactNode {
  const { can } = useAccount();
  const queries = useQueryClient();
  const [reason, setReason] = useState('');
  const { mutate, isPending, isSuccess, error } = useAction(
    (client, _, decision: Schemas['Decision']['decision']) =>
      client.resolveApproval(id, decision, reason.trim() || undefined),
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
      <details>
        <summary>Give a reason</summary>
        <TextField
          label={<span className="visually-hidden">Reason</span>}
          value={reason}
          onChange={setReason}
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
      {reason && <small dir="auto">{reason}</small>}
    </>
  );
}
