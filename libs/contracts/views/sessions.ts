import { z } from 'zod';
import { Taint } from '../events/session';
import { Message } from '../events/transcript';
import { MODES, OFFLINE_CHOICES } from '../vocabulary/enumerations';
import { ToolView } from './devices';
import { via } from './identity';
import { id, instant, list, view } from './view';

const sessionSettings = {
  id,
  title: z.string().nullable(),
  agent: z.string(),
  agentVersion: z.int(),
  mode: z.enum(MODES),
  onDeviceOffline: z.enum(OFFLINE_CHOICES),
};

export const OpenedSession = view('OpenedSession', {
  ...sessionSettings,
  tools: list(ToolView),
});
export type OpenedSession = z.infer<typeof OpenedSession>;

const sessionState = {
  ...sessionSettings,
  parentRunId: id.nullable().describe("A child run's session names the run that started it."),
  shared: z.boolean().describe('It belongs to a chat group, a thread or a guest.'),
  via: via.nullable().describe('This program opened it for a request of its own.'),
  activeRunId: id.nullable(),
  tainted: z.boolean(),
  taint: Taint.nullable(),
  openedAt: instant,
  lastActivityAt: instant,
  revision: z.int().describe('The last event has this revision. Follow the stream after it.'),
};

export const SessionView = view('Session', sessionState);
export type SessionView = z.infer<typeof SessionView>;

const pin = {
  tools: list(ToolView),
  unseenDevices: z
    .array(z.object({ id, slug: z.string(), tools: z.array(z.string()) }))
    .describe('A refresh would pin the new or changed tools of these attached devices.'),
};

export const Pin = view('Pin', pin);
export type Pin = z.infer<typeof Pin>;

export const SessionDetail = view('SessionDetail', { ...sessionState, ...pin });

export const MessageView = view('Message', {
  id,
  ...Message.omit({ messageId: true }).shape,
  runId: id.nullable().describe('A note has no run.'),
  at: instant,
});
export type MessageView = z.infer<typeof MessageView>;

export const NoteView = view('Note', {
  id: id.describe("The note's message has this id."),
  sessionId: id.describe(
    'This session holds the note. A note to a device has a session of its own.',
  ),
  status: z
    .enum(['stored', 'delivered'])
    .describe('A note is delivered once an open stream or a push transport has taken it.'),
  causationId: id.describe("The envelope of the note's event has the same value."),
});
export type NoteView = z.infer<typeof NoteView>;

export const ThreadView = view('Thread', { id, sessionId: id });
