import { NotFound, type Credential, type ScheduleView } from '#libs/contracts';
import { Catalogue, type Aggregate, type Recorded } from '#libs/eventing';
import { originOf } from '#libs/identity';
import {
  SCHEDULE_STREAM,
  type Creation,
  type Firing,
  type ScheduleEvent,
  type SkipReason,
} from './events';

export interface Schedule {
  readonly view: ScheduleView;
  readonly creator: Credential;
  readonly requestDigest: string | null;
  /** This is set from a firing until its run is known to exist. */
  readonly starting: Firing | null;
  readonly lastSessionId: string | null;
  readonly lastDueAt: string | null;
  readonly lastFiredAt: string | null;
  readonly isDeferred: boolean;
  /** The reasons for skipping that the user has been told of since the last firing or resumption. */
  readonly skippedFor: readonly SkipReason[];
  /** The clock showed this time when `nextAt` was computed. */
  readonly plannedAt: string;
  /** The highest reading of the clock so far, and the `nextAt` that was computed then. */
  readonly furthest: { readonly plannedAt: string; readonly nextAt: string };
}

const NEVER_FIRED = {
  starting: null,
  lastSessionId: null,
  lastDueAt: null,
  lastFiredAt: null,
  isDeferred: false,
  skippedFor: [],
};

export const schedules: Aggregate<Schedule, ScheduleEvent> = {
  category: 'schedule',
  foldVersion: 3,
  events: new Catalogue(SCHEDULE_STREAM),
  evolve,
};

function evolve(
  schedule: Schedule | undefined,
  event: Recorded<ScheduleEvent>,
): Schedule | undefined {
  const plannedAt = event.at;
  if (event.type === 'schedule.created') {
    const { creator, requestDigest, nextAt } = event.data;
    const furthest = { plannedAt, nextAt };
    return { view: viewOfPlan(event), creator, requestDigest, ...NEVER_FIRED, plannedAt, furthest };
  }
  if (!schedule || event.type === 'schedule.deleted') return undefined;
  if (event.type === 'schedule.started') return { ...schedule, starting: null };
  if (event.type === 'schedule.deferred') return { ...schedule, isDeferred: true };
  const view = { ...schedule.view, ...progressAfter(event) };
  const { nextAt } = view;
  const isFurthest = nextAt !== null && plannedAt >= schedule.furthest.plannedAt;
  const next = {
    ...schedule,
    view,
    plannedAt,
    isDeferred: false,
    skippedFor: skippedAfter(schedule.skippedFor, event),
    ...(isFurthest && { furthest: { plannedAt, nextAt } }),
  };
  if (event.type === 'schedule.taken_over') return { ...next, creator: event.data.creator };
  if (event.type !== 'schedule.fired') return next;
  const { sessionId, terms, scopes, dueAt } = event.data;
  const fired = { lastSessionId: sessionId, lastDueAt: dueAt, lastFiredAt: event.at };
  return { ...next, starting: { sessionId, terms, scopes }, ...fired };
}

function skippedAfter(before: readonly SkipReason[], event: ScheduleEvent): readonly SkipReason[] {
  if (event.type === 'schedule.skipped' && event.data.notifies)
    return [...before, event.data.reason];
  const resets = ['schedule.fired', 'schedule.resumed', 'schedule.taken_over'];
  return resets.includes(event.type) ? [] : before;
}

export function viewOfPlan({ data, at }: { data: Creation; at: string }): ScheduleView {
  const { scheduleId: id, creator, requestDigest: _, ...plan } = data;
  const createdBy = originOf(creator);
  return { id, ...plan, createdBy, status: 'active', orphaned: false, createdAt: at };
}

export function progressAfter({ type, data }: ScheduleEvent): Partial<ScheduleView> | undefined {
  if (type === 'schedule.paused') return { status: 'paused', nextAt: null };
  if (type === 'schedule.orphaned') return { status: 'paused', nextAt: null, orphaned: true };
  if (type === 'schedule.stopped') return { status: 'stopped', nextAt: null, orphaned: true };
  if (!('nextAt' in data)) return undefined;
  const { nextAt } = data;
  const progress = { status: nextAt === null ? 'finished' : 'active', nextAt } as const;
  if (type !== 'schedule.taken_over') return progress;
  return { ...progress, orphaned: false, createdBy: originOf(data.creator), scopes: data.scopes };
}

export function scheduleOf(principalId: string, schedule: Schedule | undefined): Schedule {
  if (schedule?.creator.principalId !== principalId) throw new NotFound('schedule');
  return schedule;
}
