import type { Occurrence } from '#libs/contracts';
import { Table, insert, type Projection } from '#libs/eventing';
import { schedules, type ScheduleEvent } from '#libs/features/schedules';

type Outcome = Omit<Occurrence, 'id' | 'runId' | 'runStatus'>;

interface OccurrenceRow extends Outcome {
  id: string;
  scheduleId: string;
  position: string;
}

export const occurrencesTable = new Table<OccurrenceRow>(
  'occurrences',
  {
    id: 'text',
    scheduleId: 'text',
    position: 'text',
    dueAt: 'text',
    outcome: 'text',
    count: 'integer',
    reason: 'text',
    sessionId: 'text',
  },
  ['(schedule_id, position)'],
);

export const occurrencesProjection: Projection<OccurrenceRow> = {
  table: occurrencesTable,
  version: 1,
  erasure: {
    field: 'scheduleId',
    valueFor(envelope) {
      const event = schedules.events.read(envelope);
      return event?.type === 'schedule.deleted' ? event.data.scheduleId : undefined;
    },
  },
  changeFor(envelope) {
    const event = schedules.events.read(envelope);
    const occurrence = event && occurrenceIn(event);
    if (!occurrence) return undefined;
    const { scheduleId } = event.data;
    const place = { id: `${scheduleId}.${event.revision}`, scheduleId, position: event.position };
    return insert<OccurrenceRow>({ ...place, ...occurrence });
  },
};

function occurrenceIn({ type, data }: ScheduleEvent): Outcome | undefined {
  if (!('dueAt' in data)) return undefined;
  const defaults = { dueAt: data.dueAt, count: 1, reason: null, sessionId: null };
  if (type === 'schedule.fired')
    return { ...defaults, outcome: 'fired', sessionId: data.sessionId };
  if (type === 'schedule.skipped') return { ...defaults, outcome: 'skipped', reason: data.reason };
  return type === 'schedule.missed'
    ? { ...defaults, outcome: 'missed', count: data.count }
    : undefined;
}
