import { derivedId } from '#libs/identity';
import type { Chat, Reply } from './chat';
import type {
  ChatEvent,
  Content,
  Destination,
  Intent,
  ReplyEnd,
  RunContent,
  SentPart,
} from './events';

/** A surface may stay offline for months, while a schedule fires every minute. */
const WAITING_PER_SCHEDULE = 24;

/** A message may change the chat's session, and then has either an intent or immediate replies. */
export interface Plan {
  readonly events?: readonly ChatEvent[];
  readonly intent?: Intent;
  readonly replies?: readonly Content[];
}

export function answer(text: string): Plan {
  return { replies: [say(text)] };
}

export function say(text: string): Content {
  return { kind: 'words', text };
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
  if (content.kind === 'run' && chat.toldRuns.includes(content.runId)) return [];
  const isQueued = chat.replies.some(
    (it) =>
      it.replyId === replyId ||
      (content.kind === 'run' && it.content.kind === 'run' && it.content.runId === content.runId),
  );
  return isQueued ? [] : [{ type: 'chat.reply_queued', data: { replyId, ...to, content } }];
}

/** If too many of the schedule's runs are waiting to be sent, the oldest is given up. */
export function queueOccurrence(chat: Chat, content: RunContent, to: Destination): ChatEvent[] {
  const queued = queueReply(chat, derivedId('reply', to.chatId, content.runId), content, to);
  const waiting = chat.replies.filter(
    (it) => it.content.kind === 'run' && it.content.scheduleId === content.scheduleId,
  );
  const [oldest] = waiting;
  return oldest && queued.length > 0 && waiting.length >= WAITING_PER_SCHEDULE
    ? [...endReply(chat, { replyId: oldest.replyId, outcome: 'undeliverable' }), ...queued]
    : queued;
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
