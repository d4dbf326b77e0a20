import { z } from 'zod';
import { ForkPoint, Taint } from '../events/session';
import { Message } from '../events/transcript';
import { MODES, OFFLINE_CHOICES } from '../vocabulary/enumerations';
import { ToolView } from './devices';
import { via } from './identity';
import { flag, id, instant, list, trust, view } from './view';

export const ABOUT_MODES =
  'In `ask`, every call but a read needs approval. In `auto`, only those that execute or use the network do. In `bypass`, hardly any does.';
export const ABOUT_OFFLINE_CHOICES =
  'A call to a device that is offline either waits for it, or fails.';

const sessionSettings = {
  id,
  title: z
    .string()
    .nullable()
    .describe('Without a title of its own, a session takes the beginning of its first message.'),
  agent: z.string(),
  agentVersion: z.int(),
  mode: z.enum(MODES).describe(ABOUT_MODES),
  onDeviceOffline: z.enum(OFFLINE_CHOICES).describe(ABOUT_OFFLINE_CHOICES),
};

export const OpenedSession = view('OpenedSession', {
  ...sessionSettings,
  tools: list(ToolView),
});
export type OpenedSession = z.infer<typeof OpenedSession>;

const sessionState = {
  ...sessionSettings,
  parentRunId: id.nullable().describe("A child run's session names the run that started it."),
  familyId: id.describe('A session and all forks of it, and of those, have the id of the first.'),
  forkedFrom: ForkPoint.nullable(),
  archived: z.boolean().describe("A person's next message brings it back."),
  shared: z.boolean().describe('It belongs to a chat group, a thread or a guest.'),
  via: via.nullable().describe('This program opened it for a request of its own.'),
  activeRunId: id
    .nullable()
    .describe('While this is not null, the session refuses another message.'),
  tainted: z
    .boolean()
    .describe(
      'It has taken in untrusted content, so from now on its calls are judged more strictly.',
    ),
  taint: Taint.nullable().describe('This tells what first tainted it.'),
  openedAt: instant,
  lastActivityAt: instant,
  lastMessageAt: instant
    .nullable()
    .describe('This is null until the session has a message that it did not inherit.'),
  revision: z.int().describe('The last event has this revision. Follow the stream after it.'),
};

const Match = view('Match', {
  revision: z
    .int()
    .nullable()
    .describe(
      'The message, question or answer that matches best has this revision. It is null if the title does.',
    ),
  excerpt: z.string().describe('This is one line of plain text, from that message or title.'),
  highlights: list(z.tuple([z.int(), z.int()]).readonly()).describe(
    'Each has the start and the end of a matching word in the excerpt, in UTF-16 units. They are in order, and do not overlap.',
  ),
});

export const SessionView = view('Session', {
  ...sessionState,
  match: Match.optional().describe('Only the results of a search have this.'),
});
export type SessionView = z.infer<typeof SessionView>;

/** A choice says which sessions a list or a search has, and in what order. */
export interface SessionChoice {
  readonly of?: 'person' | 'programs' | 'conversations';
  readonly order?: 'opened' | 'spoken';
  readonly forks?: 'all' | 'latest';
  readonly archived?: 'true' | 'false';
  readonly familyId?: string;
}

export const ForkView = view('Fork', {
  ...sessionState,
  attachments: list(id).describe("These stand for the request's `attachments`, in their order."),
});
export type ForkView = z.infer<typeof ForkView>;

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
  trust: trust.describe(
    '`GUEST` and `EXTERNAL_UNTRUSTED` mark text that the principal did not write, or that may have been steered by such text.',
  ),
  runId: id.nullable().describe('A note or an inherited message has no run.'),
  revision: z.int().describe('To edit or retry the message, fork at the revision before this one.'),
  steered: flag('The message joined a run that was under way.'),
  inherited: flag('The session is a fork, and copied the message.'),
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
