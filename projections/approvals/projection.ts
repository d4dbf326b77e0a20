import type { ApprovalView } from '#libs/contracts';
import { Table, insert, update, type Projection } from '#libs/eventing';
import { originOf } from '#libs/identity';
import { sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';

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
  },
  [
    '(principal_id, position)',
    '(session_id, position)',
    '(principal_id, status, position)',
    `(expires_at) where status = 'pending'`,
  ],
);

export const approvalsProjection: Projection<ApprovalRow> = {
  table: approvalsTable,
  version: 4,
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    switch (event?.type) {
      case 'approval.requested': {
        const { approvalId: id, layer: _, deviceAsleep: __, ...request } = event.data;
        return insert<ApprovalRow>({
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
        });
      }
      case 'approval.resolved': {
        const { approvalId, status, by, reason } = event.data;
        return update<ApprovalRow>(approvalId, {
          status,
          resolvedBy: by && originOf(by),
          resolvedAt: event.at,
          reason,
        });
      }
      case 'approval.voided':
        return update<ApprovalRow>(event.data.approvalId, { status: 'void' });
      default:
        return undefined;
    }
  },
};
