import type { ScheduleView } from '#libs/contracts';
import { Table, insert, remove, update, type Change, type Projection } from '#libs/eventing';
import { progressAfter, realignBefore, schedules, viewOfPlan } from '#libs/features/schedules';

interface ScheduleRow extends ScheduleView {
  principalId: string;
  creatorId: string;
  position: string;
  /** The schedule has fired, and the run is not yet known to exist. */
  isStarting: boolean;
  /** An occurrence that is due waits for this run to end. */
  awaitedRunId: string | null;
  /** The timers look at the schedule again at this time. */
  tendAt: string | null;
  /** If the clock shows an earlier time, it was set back after `nextAt` was computed. */
  realignBefore: string | null;
}

export const schedulesTable = new Table<ScheduleRow>(
  'schedules',
  {
    id: 'text',
    principalId: 'text',
    creatorId: 'text',
    position: 'text',
    isStarting: 'boolean',
    awaitedRunId: 'text',
    tendAt: 'text',
    realignBefore: 'text',
    title: 'json',
    prompt: 'json',
    trust: 'text',
    at: 'text',
    cron: 'json',
    timeZone: 'text',
    agent: 'text',
    mode: 'text',
    onDeviceOffline: 'text',
    createdBy: 'json',
    scopes: 'jsonb',
    sessionId: 'text',
    status: 'text',
    orphaned: 'boolean',
    nextAt: 'text',
    createdAt: 'text',
  },
  [
    '(principal_id, position)',
    '(tend_at) where tend_at is not null',
    '(awaited_run_id) where awaited_run_id is not null',
    '(realign_before) where realign_before is not null',
    '(id) where is_starting',
    `(creator_id) where status in ('active', 'paused') and not orphaned`,
  ],
);

export const schedulesProjection: Projection<ScheduleRow> = {
  table: schedulesTable,
  version: 3,
  changeFor(envelope) {
    const event = schedules.events.read(envelope);
    if (!event) return undefined;
    const id = event.data.scheduleId;
    const planned = (
      row: Omit<ScheduleRow, 'awaitedRunId' | 'tendAt' | 'realignBefore'>,
    ): ScheduleRow => ({
      ...row,
      awaitedRunId: null,
      tendAt: row.nextAt,
      realignBefore: realignBefore(row, event.at),
    });
    const progress = (changes?: Partial<ScheduleRow>): Change<ScheduleRow> =>
      update<ScheduleRow>(id, (row) => planned({ ...row, ...progressAfter(event), ...changes }));
    switch (event.type) {
      case 'schedule.created': {
        const { principalId, id: creatorId } = event.data.creator;
        const place = { principalId, creatorId, position: event.position };
        return insert(planned({ ...viewOfPlan(event), ...place, isStarting: false }));
      }
      case 'schedule.deferred':
        return update<ScheduleRow>(id, {
          awaitedRunId: event.data.runId,
          tendAt: event.data.until,
        });
      case 'schedule.fired':
        return progress({ isStarting: true });
      case 'schedule.started':
        return update<ScheduleRow>(id, { isStarting: false });
      case 'schedule.taken_over':
        return progress({ creatorId: event.data.creator.id });
      case 'schedule.deleted':
        return remove<ScheduleRow>(id);
      default:
        return progress();
    }
  },
};
