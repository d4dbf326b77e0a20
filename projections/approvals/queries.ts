import { ApprovalView, type ApprovalStatus } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import type { Grant } from '#libs/identity';
import { addressOf } from '#libs/sessions';
import { presenceTable } from '../presence/projection';
import { GetRow, ListRows } from '../row-queries';
import { sessionsVisibleTo } from '../sessions/visibility';
import { approvalsTable } from './projection';

const FIELDS = `
  ${approvalsTable.fieldsOf(ApprovalView)},
  approvals.status = 'pending' and exists (
    select from throughline.presence where id = approvals.device_id and not online
  ) as "deviceAsleep"`;

export class ListApprovals extends ListRows<ApprovalView> {
  constructor(viewer: Grant, status: ApprovalStatus | null, page: PageRequest) {
    const visible = sessionsVisibleTo(viewer);
    super(page, 'oldest first', {
      tables: [approvalsTable, presenceTable, ...visible.tables],
      text: `select position, ${FIELDS}
             from throughline.approvals
             where principal_id = $1
               and ($2::text is null or status = $2)
               and ${visible.on('session_id', '$3')}`,
      values: [viewer.credential.principalId, status, visible.value],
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
