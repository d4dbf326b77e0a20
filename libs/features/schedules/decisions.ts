import {
  Conflict,
  commonScopes,
  type Origin,
  type Scope,
  type SessionEvent,
} from '#libs/contracts';
import { taintBy } from '#libs/engine';
import { assertHasScope, derivedId, type Grant } from '#libs/identity';
import { firstRunOf, type Terms } from '#libs/sessions';
import type { Firing, ScheduleEvent } from './events';
import { realignedAt } from './realignment';
import type { Schedule } from './schedule';
import { occurrencesAfter, type Timing } from './timing';

export const FIRING_SCOPES: readonly Scope[] = ['session.write', 'run.write'];

/** This bounds the work of one decision after a long downtime. */
const MISSED_PER_EVENT = 1000;

export function pauseSchedule({ view }: Schedule, origin: Origin): ScheduleEvent[] {
  assertNotFinished(view);
  if (view.status !== 'active') return [];
  return [{ type: 'schedule.paused', data: { scheduleId: view.id, origin } }];
}

export function resumeSchedule({ view }: Schedule, origin: Origin, now: Date): ScheduleEvent[] {
  assertNotFinished(view);
  if (view.status === 'active') return [];
  const nextAt = firstAfterPause(view, now);
  return [{ type: 'schedule.resumed', data: { scheduleId: view.id, origin, nextAt } }];
}

/** The schedule continues in the caller's name, with only the scopes that both it and the caller hold. */
export function takeOverSchedule(
  { view }: Schedule,
  caller: Pick<Grant, 'credential' | 'scopes'>,
  now: Date,
): ScheduleEvent[] {
  assertNotFinished(view);
  for (const scope of FIRING_SCOPES) assertHasScope(caller, scope);
  const scopes = commonScopes(view.scopes, caller.scopes);
  const nextAt = view.nextAt ?? firstAfterPause(view, now);
  const data = { scheduleId: view.id, creator: caller.credential, scopes, nextAt };
  return [{ type: 'schedule.taken_over', data }];
}

/** Occurrences within the pause do not count as missed. Only a one-off schedule fires late. */
function firstAfterPause(timing: Timing, now: Date): string | null {
  return timing.at ?? occurrencesAfter(timing, now).next().value ?? null;
}

function assertNotFinished({ status }: Schedule['view']): void {
  if (status === 'finished') throw new Conflict('schedule_ended', 'The schedule has finished.');
}

export interface OccurrenceFacts {
  readonly now: Date;
  readonly creator: Pick<Grant, 'revoked' | 'scopes'>;
  readonly previousRun: { readonly id: string; readonly isDelayedByDevice: boolean } | undefined;
  /** The terms are undefined if the policy no longer allows them. */
  readonly terms: Terms | undefined;
}

/** Of the occurrences that are due, the latest fires and the others are missed. */
export function advanceSchedule(
  schedule: Schedule,
  { now, creator, previousRun, terms }: OccurrenceFacts,
): ScheduleEvent[] {
  const { view, starting, lastSessionId, isDeferred, skippedFor } = schedule;
  const { id: scheduleId, status } = view;
  if (starting || view.orphaned) return [];
  if (creator.revoked && status !== 'finished')
    return [{ type: 'schedule.orphaned', data: { scheduleId } }];
  const realigned = realignedAt(schedule, now);
  if (realigned !== undefined)
    return [{ type: 'schedule.realigned', data: { scheduleId, nextAt: realigned } }];
  const isDue = (at: string | null): at is string => at !== null && new Date(at) <= now;
  if (!isDue(view.nextAt)) return [];

  const coming = occurrencesAfter(view, new Date(view.nextAt));
  const next = (): string | null => coming.next().value ?? null;
  let [dueAt, nextAt, count] = [view.nextAt, next(), 0];
  for (; isDue(nextAt) && count < MISSED_PER_EVENT; count += 1) [dueAt, nextAt] = [nextAt, next()];
  const gap = { scheduleId, dueAt: view.nextAt, count, nextAt: dueAt };
  const missed: ScheduleEvent[] = count > 0 ? [{ type: 'schedule.missed', data: gap }] : [];
  if (isDue(nextAt)) return missed;

  if (previousRun && isDeferred && count === 0) return [];
  if (previousRun?.isDelayedByDevice) {
    const data = { scheduleId, runId: previousRun.id, until: nextAt };
    return [...missed, { type: 'schedule.deferred', data }];
  }

  const passing = { scheduleId, dueAt, nextAt };
  const scopes = commonScopes(view.scopes, creator.scopes);
  if (previousRun || !terms || !FIRING_SCOPES.every((scope) => scopes.includes(scope))) {
    const reason = previousRun ? 'overlap' : 'not_allowed';
    const notifies = !skippedFor.includes(reason);
    return [...missed, { type: 'schedule.skipped', data: { ...passing, reason, notifies } }];
  }
  // The same time can fall due again after the clock was set back.
  const sessionId = derivedId('occurrence', scheduleId, `${dueAt} ${lastSessionId ?? ''}`);
  return [...missed, { type: 'schedule.fired', data: { ...passing, sessionId, terms, scopes } }];
}

/** A firing's session and its run are created in one append. */
export function startOccurrence(
  { view, creator }: Schedule,
  { sessionId, terms, scopes }: Firing,
  { toolSetId, messageId }: { toolSetId: string; messageId: string },
): SessionEvent[] {
  const { id: scheduleId, title, prompt: content, trust } = view;
  const { runId } = firstRunOf(sessionId);
  const timeZone = view.timeZone ?? undefined;
  const origin = { kind: 'schedule', id: scheduleId };
  const opening = { sessionId, principalId: creator.principalId, ...terms, title, toolSetId };
  return [
    { type: 'session.opened', data: { ...opening, origin, requestDigest: null } },
    { type: 'message.added', data: { runId, messageId, role: 'user', content, trust, origin } },
    ...taintBy({ tainted: false }, { trust, sourceId: messageId }),
    {
      type: 'run.queued',
      data: { runId, submitter: creator, scopes, idempotency: null, scheduleId, timeZone },
    },
  ];
}
