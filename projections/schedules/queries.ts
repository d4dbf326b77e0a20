import { ScheduleView, type ScheduleReport } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { checkedId } from '#libs/identity';
import { occurrencesTable } from '../occurrences/projection';
import { GetRow, ListRows } from '../row-queries';
import { runHistoryTable } from '../run-history/projection';
import { schedulesTable } from './projection';

const TABLES = [schedulesTable, occurrencesTable, runHistoryTable] as const;

// A person can carry on in an occurrence's session, so only its first run is the schedule's.
const FIELDS = `
  ${schedulesTable.fieldsOf(ScheduleView)},
  (select json_build_object('id', run.id, 'sessionId', run.session_id, 'status', run.status,
                            'failure', run.failure, 'queuedAt', run.queued_at)
     from throughline.run_history run
    where run.session_id = (select fired.session_id
                              from throughline.occurrences fired
                             where fired.schedule_id = schedules.id and fired.outcome = 'fired'
                             order by fired.position desc limit 1)
    order by run.position limit 1) as "lastRun"`;

export class ListSchedules extends ListRows<ScheduleReport> {
  constructor(principalId: string, page: PageRequest) {
    super(page, 'newest first', {
      tables: TABLES,
      text: `select position, ${FIELDS} from throughline.schedules where principal_id = $1`,
      values: [principalId],
    });
  }
}

export class GetScheduleReport extends GetRow<ScheduleReport> {
  constructor(principalId: string, scheduleId: string) {
    super('schedule', {
      tables: TABLES,
      text: `select ${FIELDS} from throughline.schedules where principal_id = $1 and id = $2`,
      values: [principalId, checkedId(scheduleId, 'schedule')],
    });
  }
}
