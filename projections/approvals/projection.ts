import { shortened, type ApprovalView } from '#libs/contracts';
import { Table, type Change, type Projection } from '#libs/eventing';
import { originOf } from '#libs/identity';
import { sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';

const MAX_ERROR_LENGTH = 500;

interface ApprovalRow extends Omit<ApprovalView, 'deviceAsleep'> {
  principalId: string | null;
  position: string;
}

export const approvalsTable = new Table<ApprovalRow>(
  'approvals',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    sessionId: 'text',
    runId: 'text',
    callId: 'text',
    tool: 'text',
    deviceId: 'text',
    arguments: 'json',
    argumentsDigest: 'text',
    tainted: 'boolean',
    status: 'text',
    requestedBy: 'json',
    requestedAt: 'text',
    expiresAt: 'text',
    resolvedBy: 'json',
    resolvedAt: 'text',
    reason: 'json',
    callStatus: 'text',
    callError: 'json',
  },
  [
    '(principal_id, position)',
    '(session_id, position)',
    '(call_id)',
    '(principal_id, status, position)',
    `(expires_at) where status = 'pending'`,
  ],
);

export const approvalsProjection: Projection<ApprovalRow> = {
  table: approvalsTable,
  version: 5,
  // A call's events do not name its approval, and it has several if one was void.
  groupBy: 'callId',
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    switch (event?.type) {
      case 'approval.requested': {
        const { approvalId: id, layer: _, deviceAsleep: __, ...request } = event.data;
        const row: ApprovalRow = {
          id,
          principalId: event.principalId,
          position: event.position,
          sessionId: sessionIdOf(event),
          tainted: false,
          ...request,
          status: 'pending',
          requestedAt: event.at,
          resolvedBy: null,
          resolvedAt: null,
          reason: null,
          callStatus: null,
          callError: null,
        };
        return { group: row.callId, apply: (rows) => [...rows.filter((it) => it.id !== id), row] };
      }
      case 'approval.resolved': {
        const { status, by, reason } = event.data;
        return amend(event.data, {
          status,
          resolvedBy: by && originOf(by),
          resolvedAt: event.at,
          reason,
          callStatus: status === 'approved' ? 'queued' : null,
        });
      }
      case 'approval.voided':
        return amend(event.data, { status: 'void', callStatus: null });
      case 'tool.dispatched':
        return amendApproved(event.data, { callStatus: 'running' });
      case 'tool.stranded':
        return amendApproved(event.data, { callStatus: 'queued' });
      case 'tool.settled':
      case 'tool.answered_late': {
        const { outcome: callStatus, error } = event.data;
        const callError = error && shortened(error, MAX_ERROR_LENGTH);
        return amendApproved(event.data, { callStatus, callError });
      }
      default:
        return undefined;
    }
  },
};

function amend(
  { callId, approvalId }: { callId: string; approvalId: string },
  changes: Partial<ApprovalRow>,
): Change<ApprovalRow> {
  return {
    group: callId,
    apply: (rows) => rows.map((row) => (row.id === approvalId ? { ...row, ...changes } : row)),
  };
}

function amendApproved(
  { callId }: { callId: string },
  changes: Partial<ApprovalRow>,
): Change<ApprovalRow> {
  return {
    group: callId,
    apply: (rows) => rows.map((row) => (row.status === 'approved' ? { ...row, ...changes } : row)),
  };
}
