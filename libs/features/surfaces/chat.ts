import type { Place } from '#libs/adapters/channels';
import { Catalogue, type Aggregate, type Recorded } from '#libs/eventing';
import { derivedId } from '#libs/identity';
import {
  CHAT_STREAM,
  type Binding,
  type ChatEvent,
  type Content,
  type Destination,
  type Intent,
  type NewReply,
  type Planned,
  type ReplyEnd,
  type SentPart,
} from './events';

/** Most channels repeat only recent messages. Telegram repeats one batch of at most 100. */
export const REMEMBERED_MESSAGES = 256;
const REMEMBERED_PENDING = 32;

export interface Reply extends NewReply {
  readonly sent: Readonly<Record<string, number>>;
}

/** One conversation on a surface. The state holds ids, and nothing that anybody wrote. */
export interface Chat {
  readonly binding: (Binding & { readonly at: string }) | null;
  readonly plans: readonly Planned[];
  readonly handled: readonly string[];
  readonly replies: readonly Reply[];
  readonly shownApprovals: readonly string[];
  /** The ids of the sessions, in the order in which /sessions last numbered them. */
  readonly listed: readonly string[];
}

export const NEW_CHAT: Chat = {
  binding: null,
  plans: [],
  handled: [],
  replies: [],
  shownApprovals: [],
  listed: [],
};

export const chats: Aggregate<Chat, ChatEvent> = {
  category: 'chat',
  foldVersion: 1,
  events: new Catalogue(CHAT_STREAM),
  evolve: (chat = NEW_CHAT, event) => ({ ...chat, ...changesTo(chat, event) }),
};

function changesTo(chat: Chat, { type, data, at }: Recorded<ChatEvent>): Partial<Chat> {
  switch (type) {
    case 'chat.bound':
      return { binding: { ...data, at } };
    case 'chat.unbound':
      return { binding: null };
    case 'chat.planned':
      return { plans: [...chat.plans, data].slice(-REMEMBERED_PENDING) };
    case 'chat.handled':
      return {
        plans: chat.plans.filter(({ messageKey }) => messageKey !== data.messageKey),
        handled: [...chat.handled, data.messageKey].slice(-REMEMBERED_MESSAGES),
      };
    case 'chat.reply_queued':
      return {
        replies: [...chat.replies, { ...data, sent: {} }],
        listed: data.content.kind === 'sessions' ? data.content.sessionIds : chat.listed,
      };
    case 'chat.part_sent':
      return {
        replies: chat.replies.map((reply) =>
          reply.replyId === data.replyId
            ? { ...reply, sent: { ...reply.sent, [data.textId]: data.part + 1 } }
            : reply,
        ),
        shownApprovals: chat.shownApprovals
          .concat(data.approvalId ?? [])
          .slice(-REMEMBERED_PENDING),
      };
    case 'chat.reply_ended':
      return { replies: chat.replies.filter(({ replyId }) => replyId !== data.replyId) };
  }
}

/** A message may change the chat's session, and then has either an intent or immediate replies. */
export interface Plan {
  readonly events?: readonly ChatEvent[];
  readonly intent?: Intent;
  readonly replies?: readonly Content[];
}

/** Each sender has their own chat, in private and in a group. Only a thread's chat is shared. */
export function chatIdOf(deviceId: string, senderId: string, place: Place): string {
  if (place.kind === 'direct') return derivedId('chat', senderId, place.kind, place.topic ?? null);
  return derivedId('chat', place.kind === 'thread' ? deviceId : senderId, place.kind, place.id);
}

export function messageKeyOf(senderId: string, channelKey: string): string {
  return derivedId(senderId, channelKey);
}

export function isKnown({ handled, plans }: Chat, messageKey: string): boolean {
  return handled.includes(messageKey) || plans.some((plan) => plan.messageKey === messageKey);
}

export function recordPlan(
  chat: Chat,
  messageKey: string,
  { events = [], intent, replies = [] }: Plan,
  to: Destination,
): ChatEvent[] {
  if (isKnown(chat, messageKey)) return [];
  if (intent) return [...events, { type: 'chat.planned', data: { messageKey, intent, to } }];
  return [...events, ...finishMessage(chat, messageKey, replies, to)];
}

/** A message is handled in the append that queues its replies, so it gets them exactly once. */
export function finishMessage(
  chat: Chat,
  messageKey: string,
  replies: readonly Content[],
  to: Destination,
): ChatEvent[] {
  if (chat.handled.includes(messageKey)) return [];
  return [
    { type: 'chat.handled', data: { messageKey } },
    ...replies.flatMap((content, n) =>
      queueReply(chat, derivedId('reply', to.chatId, messageKey, n), content, to),
    ),
  ];
}

/** A chat gets one reply for each run, however many of its messages concern that run. */
export function queueReply(
  chat: Chat,
  replyId: string,
  content: Content,
  to: Destination,
): ChatEvent[] {
  const isQueued = chat.replies.some(
    (it) =>
      it.replyId === replyId ||
      (content.kind === 'run' && it.content.kind === 'run' && it.content.runId === content.runId),
  );
  return isQueued ? [] : [{ type: 'chat.reply_queued', data: { replyId, ...to, content } }];
}

/** A run that has spoken before goes on only after the texts that wait, such as "Approved.". */
export function inSendingOrder(replies: readonly Reply[]): Reply[] {
  const yields = ({ content, sent }: Reply, n: number): boolean =>
    content.kind === 'run' &&
    Object.keys(sent).length > 0 &&
    replies.slice(n + 1).every((later) => later.content.kind === 'words');
  return [...replies.filter((it, n) => !yields(it, n)), ...replies.filter(yields)];
}

export function recordPart({ replies }: Chat, data: SentPart): ChatEvent[] {
  const reply = replies.find(({ replyId }) => replyId === data.replyId);
  return reply && (reply.sent[data.textId] ?? 0) === data.part
    ? [{ type: 'chat.part_sent', data }]
    : [];
}

export function endReply({ replies }: Chat, data: ReplyEnd): ChatEvent[] {
  return replies.some(({ replyId }) => replyId === data.replyId)
    ? [{ type: 'chat.reply_ended', data }]
    : [];
}
