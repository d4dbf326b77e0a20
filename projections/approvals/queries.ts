import { ApprovalView, type ApprovalStatus } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import type { Grant } from '#libs/identity';
import { addressOf } from '#libs/sessions';
import { presenceTable } from '../presence/projection';
import { GetRow } from '../row-queries';
import { RowsInSessions, type Choice } from '../sessions/rows';
import { approvalsTable } from './projection';

const FIELDS = `
  ${approvalsTable.fieldsOf(ApprovalView)},
  approvals.status = 'pending' and exists (
    select from throughline.presence where id = approvals.device_id and not online
  ) as "deviceAsleep"`;

export class ListApprovals extends RowsInSessions<ApprovalView> {
  constructor(
    viewer: Grant,
    { order = 'oldest', ...choice }: Choice<ApprovalStatus>,
    page: PageRequest,
  ) {
    super(viewer, { ...choice, order }, page, {
      tables: [approvalsTable, presenceTable],
      fields: FIELDS,
    });
  }
}

export class GetApproval extends GetRow<ApprovalView> {
  constructor(principalId: string, approvalId: string) {
    super('approval', {
      tables: [approvalsTable, presenceTable],
      text: `select ${FIELDS}
             from throughline.approvals
             where id = $1 and run_id = $2 and principal_id = $3`,
      values: [approvalId, addressOf('approval', approvalId).runId, principalId],
    });
  }
}
