import { ScheduleView } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { ListRows } from '../row-queries';
import { schedulesTable } from './projection';

export class ListSchedules extends ListRows<ScheduleView> {
  constructor(principalId: string, page: PageRequest) {
    super(page, 'newest first', {
      tables: [schedulesTable],
      text: `select position, ${schedulesTable.fieldsOf(ScheduleView)}
             from throughline.schedules
             where principal_id = $1`,
      values: [principalId],
    });
  }
}
