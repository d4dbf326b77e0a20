import { z } from 'zod';
import { MODES, OFFLINE_CHOICES, RUN_STATUSES } from '../vocabulary/enumerations';
import { Origin } from './identity';
import { RunSummary } from './runs';
import { id, instant, scopes, trust, view } from './view';

export const ScheduleView = view('Schedule', {
  id,
  title: z.string(),
  prompt: z.string(),
  trust,
  at: instant.nullable().describe('A schedule that fires once does so at this time.'),
  cron: z.string().nullable(),
  timeZone: z.string().nullable(),
  agent: z.string(),
  mode: z.enum(MODES),
  onDeviceOffline: z.enum(OFFLINE_CHOICES),
  createdBy: Origin.describe('It runs in the name of this key, device or pairing.'),
  scopes: scopes.describe("The schedule's runs can do no more than these scopes allow."),
  sessionId: id.nullable().describe('An agent created the schedule in this session.'),
  status: z
    .enum(['active', 'paused', 'finished', 'stopped'])
    .describe('`stopped` is a pause that version 0.1 made when the creator was revoked.'),
  orphaned: z.boolean().describe('Its creator is gone. Whoever resumes it takes it over.'),
  nextAt: instant.nullable().describe('It fires next at this time.'),
  createdAt: instant,
});
export type ScheduleView = z.infer<typeof ScheduleView>;

export const ScheduleReport = view('ScheduleReport', {
  ...ScheduleView.shape,
  lastRun: RunSummary.pick({
    id: true,
    sessionId: true,
    status: true,
    failure: true,
    queuedAt: true,
  })
    .nullable()
    .describe(
      'It fired this run last. This is null until it fires, and once that session is deleted.',
    ),
});
export type ScheduleReport = z.infer<typeof ScheduleReport>;

export const Occurrence = view('Occurrence', {
  id,
  dueAt: instant,
  outcome: z.enum(['fired', 'missed', 'skipped']),
  count: z.int().describe('This is above 1 if several were missed in a row, from `dueAt` on.'),
  reason: z
    .enum(['overlap', 'not_allowed'])
    .nullable()
    .describe('It is skipped if the run before has not ended, or a scope or the mode is lost.'),
  sessionId: id.nullable(),
  runId: id.nullable(),
  runStatus: z.enum(RUN_STATUSES).nullable().describe('This is null once its session is deleted.'),
});
export type Occurrence = z.infer<typeof Occurrence>;
