import { ApprovalView, type ApprovalStatus } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import type { Grant } from '#libs/identity';
import { addressOf } from '#libs/sessions';
import { presenceTable } from '../presence/projection';
import { GetRow } from '../row-queries';
import { RowsInSessions, type Choice } from '../sessions/rows';
import { approvalsTable } from './projection';

const IS_ASLEEP = `exists (
  select from throughline.presence where id = approvals.device_id and not online
)`;

// A run waits for one call at a time, so only presence tells that the later ones wait for a device too.
const FIELDS = `
  ${approvalsTable.fieldsOf(ApprovalView.omit({ callStatus: true }))},
  approvals.status = 'pending' and ${IS_ASLEEP} as "deviceAsleep",
  case when call_status = 'queued' and ${IS_ASLEEP} then 'waiting_for_device'
       else call_status end as "callStatus"`;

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
