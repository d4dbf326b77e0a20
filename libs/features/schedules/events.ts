import { z } from 'zod';
import {
  AgentRef,
  Credential,
  Occurrence,
  Origin,
  ScheduleView,
  declareStream,
  earlierVersion,
  event,
  id,
  instant,
  scopes,
  type EventOf,
  type Infer,
} from '#libs/contracts';

const Creation = z.object({
  scheduleId: id,
  ...ScheduleView.pick({
    title: true,
    prompt: true,
    trust: true,
    at: true,
    cron: true,
    timeZone: true,
    agent: true,
    mode: true,
    onDeviceOffline: true,
    scopes: true,
    sessionId: true,
  }).shape,
  creator: Credential,
  nextAt: instant,
  requestDigest: z
    .string()
    .nullable()
    .describe('This is null unless the request had an idempotency key.'),
});
export type Creation = Infer<typeof Creation>;

const Firing = z.object({
  sessionId: id,
  terms: z.object({
    agent: AgentRef,
    mode: Creation.shape.mode,
    onDeviceOffline: Creation.shape.onDeviceOffline,
  }),
  scopes,
});
export type Firing = Infer<typeof Firing>;

const SkipReason = Occurrence.shape.reason.unwrap();
export type SkipReason = z.infer<typeof SkipReason>;

// Each event stores the next due time, so that no fold depends on a clock or on time zone rules.
const planned = { scheduleId: id, nextAt: instant.nullable() };
const passed = { ...planned, dueAt: instant };

export const SCHEDULE_STREAM = declareStream(
  'schedule-<id>',
  'It holds one schedule and its occurrences. A null `nextAt` finishes the schedule.',
  {
    'schedule.created': event(
      "A schedule was created. It runs in its creator's name.",
      Creation,
      earlierVersion(
        'It stored `fail` when nobody had chosen, so it is read with `onDeviceOffline: wait`.',
        Creation,
        (plan) => ({ ...plan, onDeviceOffline: 'wait' }),
      ),
    ),
    'schedule.fired': event('An occurrence fell due, and its session is about to be opened.', {
      ...passed,
      ...Firing.shape,
    }),
    'schedule.started': event("The occurrence's session was opened.", {
      scheduleId: id,
      sessionId: id,
    }),
    'schedule.skipped': event('An occurrence fell due, and did not run.', {
      ...passed,
      reason: SkipReason,
      notifies: z.boolean().optional().describe('If true, this raises a notice.'),
    }),
    'schedule.deferred': event(
      'The occurrence that is due waits for the end of this run, which a device delays.',
      {
        scheduleId: id,
        runId: id,
        until: instant
          .nullable()
          .describe("The next occurrence falls due then, and takes this one's place."),
      },
    ),
    'schedule.missed': event('Up to 1,000 occurrences in a row were missed, from `dueAt` on.', {
      ...passed,
      count: z.int(),
    }),
    'schedule.paused': event('The schedule was paused.', { scheduleId: id, origin: Origin }),
    'schedule.resumed': event('The schedule was resumed.', { ...planned, origin: Origin }),
    'schedule.orphaned': event("The schedule's creator is gone, so it is paused.", {
      scheduleId: id,
    }),
    'schedule.taken_over': event('An orphaned schedule was resumed in a new name.', {
      ...planned,
      creator: Credential,
      scopes,
    }),
    'schedule.realigned': event('The clock was set back, or has returned.', planned),
    'schedule.stopped': event("The schedule's creator was revoked. Only release 0.1 wrote this.", {
      scheduleId: id,
      reason: z.literal('creator_revoked'),
    }),
    'schedule.deleted': event('This is the tombstone.', { scheduleId: id, origin: Origin }),
  },
);

export type ScheduleEvent = EventOf<typeof SCHEDULE_STREAM>;
