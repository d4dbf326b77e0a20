import type { Place } from '#libs/adapters/channels';
import { Catalogue, type Aggregate, type Recorded } from '#libs/eventing';
import { derivedId } from '#libs/identity';
import { addressOf } from '#libs/sessions';
import {
  CHAT_STREAM,
  type Binding,
  type ChatEvent,
  type NewReply,
  type Planned,
  type SentPart,
} from './events';

/** Most channels repeat only recent messages. Telegram repeats one batch of at most 100. */
export const REMEMBERED_MESSAGES = 256;
const REMEMBERED_PENDING = 32;
const REMEMBERED_PARTS = 128;

export interface Reply extends NewReply {
  readonly sent: Readonly<Record<string, number>>;
}

/** A message of ours, to which somebody may reply. */
export interface SentMessage extends Pick<SentPart, 'reference' | 'isOwnWords'> {
  readonly pairingId: string;
  /** The message belongs to this conversation, if to any. */
  readonly sessionId: string | null;
}

/** Earlier work, such as a schedule's run, has spoken in the chat, and nothing has been said there since. */
export interface Interjection {
  readonly sessionId: string;
  readonly pairingId: string;
  readonly at: string;
}

/** One conversation on a surface. The state holds ids, and nothing that anybody wrote. */
export interface Chat {
  readonly binding: (Binding & { readonly at: string }) | null;
  readonly plans: readonly Planned[];
  readonly handled: readonly string[];
  readonly replies: readonly Reply[];
  /** The replies for these runs have ended, and must not be sent again. */
  readonly toldRuns: readonly string[];
  readonly sentMessages: readonly SentMessage[];
  readonly interjection: Interjection | null;
  readonly shownApprovals: readonly string[];
  readonly offers: readonly string[];
  /** The ids of the sessions, in the order in which /sessions or /search last numbered them. */
  readonly listed: readonly string[];
}

export const NEW_CHAT: Chat = {
  binding: null,
  plans: [],
  handled: [],
  replies: [],
  toldRuns: [],
  sentMessages: [],
  interjection: null,
  shownApprovals: [],
  offers: [],
  listed: [],
};

export const chats: Aggregate<Chat, ChatEvent> = {
  category: 'chat',
  foldVersion: 2,
  events: new Catalogue(CHAT_STREAM),
  evolve: (chat = NEW_CHAT, event) => ({ ...chat, ...changesTo(chat, event) }),
};

function changesTo(chat: Chat, { type, data, at }: Recorded<ChatEvent>): Partial<Chat> {
  switch (type) {
    case 'chat.bound':
      return { binding: { ...data, at }, interjection: null };
    case 'chat.unbound':
      return { binding: null, interjection: null };
    case 'chat.planned':
      return {
        plans: [...chat.plans, data].slice(-REMEMBERED_PENDING),
        interjection: data.intent.kind === 'submit' ? null : chat.interjection,
      };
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
    case 'chat.part_sent': {
      const reply = chat.replies.find(({ replyId }) => replyId === data.replyId);
      return reply ? afterPart(chat, reply, data, at) : {};
    }
    case 'chat.reply_ended': {
      const content = chat.replies.find(({ replyId }) => replyId === data.replyId)?.content;
      const told = content?.kind === 'run' && data.outcome !== 'revoked' ? content.runId : [];
      return {
        replies: chat.replies.filter(({ replyId }) => replyId !== data.replyId),
        toldRuns: chat.toldRuns.concat(told).slice(-REMEMBERED_PENDING),
      };
    }
  }
}

function afterPart(chat: Chat, reply: Reply, part: SentPart, at: string): Partial<Chat> {
  const { content, pairingId } = reply;
  const { reference, isOwnWords } = part;
  const sessionId = sessionOfReply(reply);
  const sent = { ...reply.sent, [part.textId]: part.part + 1 };
  const message = reference ? { reference, isOwnWords, pairingId, sessionId } : [];
  const isUnasked = content.kind !== 'run' || content.scheduleId !== undefined;
  return {
    replies: chat.replies.map((it) => (it === reply ? { ...reply, sent } : it)),
    sentMessages: chat.sentMessages.concat(message).slice(-REMEMBERED_PARTS),
    ...(sessionId && { interjection: isUnasked ? { sessionId, pairingId, at } : null }),
    shownApprovals: chat.shownApprovals.concat(part.approvalId ?? []).slice(-REMEMBERED_PENDING),
    offers: chat.offers.concat(part.offerId ?? []).slice(-REMEMBERED_PENDING),
  };
}

function sessionOfReply({ content }: Reply): string | null {
  if (content.kind === 'run') return addressOf('run', content.runId).sessionId;
  return content.kind === 'late_result' ? (content.askedIn ?? null) : null;
}

/** Each sender has their own chat, in private and in a group. Only a thread's chat is shared. */
export function chatIdOf(deviceId: string, senderId: string, place: Place): string {
  if (place.kind === 'direct') return derivedId('chat', senderId, place.kind, place.topic ?? null);
  return derivedId('chat', place.kind === 'thread' ? deviceId : senderId, place.kind, place.id);
}

export function messageKeyOf(senderId: string, channelKey: string): string {
  return derivedId(senderId, channelKey);
}
