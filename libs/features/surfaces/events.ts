import { z } from 'zod';
import {
  AgentRef,
  DECISIONS,
  declareStream,
  event,
  flag,
  id,
  list,
  type DataOf,
  type EventOf,
  type Infer,
} from '#libs/contracts';

export const messageKey = z
  .string()
  .describe("This is a digest of the channel's id of the message.");

const RunContent = z.object({
  kind: z.literal('run'),
  runId: id,
  fromRevision: z.int(),
  scheduleId: id.optional().describe('This schedule, which the chat asked for, fired the run.'),
});
export type RunContent = Infer<typeof RunContent>;

/** What a message asks for. An intent names its target, so a repeated message cannot affect a later one. */
const Intent = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('submit'), sessionId: id, fromRevision: z.int().optional() }),
  z.object({ kind: z.literal('resend'), runId: id, replacedMessageId: id.nullable() }),
  z.object({ kind: z.enum(['title', 'archive', 'mode', 'refresh']), sessionId: id }),
  z.object({ kind: z.literal('answer'), runId: id, questionId: id, follow: RunContent }),
  z.object({ kind: z.literal('stop'), follow: RunContent }),
  z.object({ kind: z.literal('skip'), callId: id, follow: RunContent }),
  z.object({ kind: z.literal('resolve'), approvalId: id, decision: z.enum(DECISIONS) }),
]);
export type Intent = Infer<typeof Intent>;
export type IntentOf<Kind> = Extract<Intent, { kind: Kind }>;

const NoticeContent = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('late_result'),
    runId: id,
    eventId: id,
    askedIn: id.optional().describe('The chat itself asked for the work, in this session.'),
  }),
  z.object({ kind: z.literal('run_cancelled'), runId: id }),
  z.object({ kind: z.literal('schedule_paused'), scheduleId: id }),
  z.object({ kind: z.literal('schedule_skipped'), scheduleId: id }),
]);
export type NoticeContent = Infer<typeof NoticeContent>;

const Excerpt = z.object({ sessionId: id, revision: z.int(), start: z.int(), end: z.int() });
export type Excerpt = Infer<typeof Excerpt>;

const Content = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('words'), text: z.string() }),
  z.object({
    kind: z.literal('sessions'),
    sessionIds: list(id),
    excerpts: list(Excerpt).optional().describe('A search found these parts of messages.'),
  }),
  z.object({ kind: z.literal('approval'), approvalId: id }),
  RunContent,
  ...NoticeContent.options,
]);
export type Content = Infer<typeof Content>;

const Destination = z.object({
  chatId: id,
  deviceId: id,
  pairingId: id,
  address: z.record(z.string(), z.string()),
  isPrivate: z.boolean().describe('If true, only the principal reads there.'),
});
export type Destination = Infer<typeof Destination>;

export const CHAT_STREAM = declareStream(
  'chat-<id>',
  'Each session key of a surface has one. It holds ids, and nothing that anybody said.',
  {
    'chat.bound': event('The chat was bound to a session, which is about to be opened.', {
      sessionId: id,
      pairingId: id,
      agent: AgentRef.describe("The version was the agent's latest at the time."),
    }),
    'chat.unbound': event('The chat left its session.', { sessionId: id }),
    'chat.planned': event('A message asks for this, which is about to be done.', {
      messageKey,
      intent: Intent,
      to: Destination.describe('The replies go here.'),
    }),
    'chat.handled': event('A message was dealt with, or was dropped because it came too fast.', {
      messageKey,
    }),
    'chat.reply_queued': event('A reply is waiting to be sent.', {
      replyId: id,
      ...Destination.shape,
      content: Content.describe(
        "Only `words` has text, which is the server's own. All else is read from its session or schedule when it is sent.",
      ),
    }),
    'chat.part_sent': event(
      'A part was sent. A reply has one or more texts, and a text one or more parts.',
      {
        replyId: id,
        textId: id,
        part: z.int(),
        approvalId: id.nullable().describe('This part finished showing that approval.'),
        offerId: id.optional().describe('This part offered those devices to that session.'),
        reference: z.string().optional().describe('A reply to the part will name it by this.'),
        isOwnWords: flag("The part holds the agent's or the server's words, and nobody else's."),
      },
    ),
    'chat.reply_ended': event('Nothing more of the reply will be sent.', {
      replyId: id,
      outcome: z.enum(['sent', 'revoked', 'undeliverable']),
    }),
  },
);

export type ChatEvent = EventOf<typeof CHAT_STREAM>;
export type Binding = DataOf<ChatEvent, 'chat.bound'>;
export type Planned = DataOf<ChatEvent, 'chat.planned'>;
export type NewReply = DataOf<ChatEvent, 'chat.reply_queued'>;
export type SentPart = DataOf<ChatEvent, 'chat.part_sent'>;
export type ReplyEnd = DataOf<ChatEvent, 'chat.reply_ended'>;
