import { Injectable } from '@nestjs/common';
import { isEmpty, type Drop, type Inbound } from '#libs/adapters/channels';
import { Refusal } from '#libs/contracts';
import { RateCounters, Streams, isTemporary } from '#libs/eventing';
import { authorOf } from '#libs/identity';
import { KeyedMutex, MINUTE_MS } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { Limits } from '#libs/settings';
import { Bindings } from './bindings';
import { NEW_CHAT, REMEMBERED_MESSAGES, chatIdOf, chats, messageKeyOf, type Chat } from './chat';
import { finishMessage, isKnown, recordPlan, say, type Plan } from './chat-decisions';
import type { Content } from './events';
import { IntentExecutor } from './intent-executor';
import {
  RUN_CONTROLS,
  callerOf,
  commandIn,
  noticesFor,
  type PairedMessage,
  type ReceivedMessage,
  type Rejection,
} from './message';
import { MessageInterpreter } from './message-interpreter';
import type { ReplySender } from './reply-sender';
import { BROKEN, BUSY, TOO_FAST } from './reply-texts';
import { SenderAdmission } from './sender-admission';
import type { Surface } from './surface';

/** An edit of a message that we never handled counts as that message, if it is no older than this. */
const FRESH_MS = 60 * MINUTE_MS;

/**
 * The messages of all channels enter here. A message's intent is stored before it is carried out,
 * and carrying it out is idempotent, so a channel may deliver a message any number of times.
 */
@Injectable()
export class Ingress {
  private readonly mutex = new KeyedMutex();

  constructor(
    private readonly streams: Streams,
    private readonly admission: SenderAdmission,
    private readonly bindings: Bindings,
    private readonly interpreter: MessageInterpreter,
    private readonly executor: IntentExecutor,
    private readonly counters: RateCounters,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {}

  /** The promise rejects only if the channel should deliver the message again. */
  take(surface: Surface, message: Inbound, replySender: ReplySender): Promise<void> {
    const senderId = this.admission.senderIdFor(surface, message.sender.id);
    const key = messageKeyOf(senderId, message.key);
    const chatId = chatIdOf(surface.id, senderId, message.place);
    const command = commandIn(message.text);
    const recoveredFrom = message.isRecovered ? message.sentAt : undefined;
    const received = { ...message, key, surface, senderId, chatId, command, recoveredFrom };
    const handle = async (): Promise<void> => {
      const rejection = await this.admit(received);
      if (!rejection) return;
      this.logDrop(surface, { reason: rejection.reason, sender: message.sender.id });
      if (rejection.notice) replySender.sendNotice(message.replyTo, key, rejection.notice);
    };
    return this.mutex.run(chatId, () => replySender.handleBetweenRounds(chatId, handle));
  }

  /** Every dropped message gets this one line, whether the channel or the ingress dropped it. */
  logDrop({ kind }: Surface, { reason, sender, uid, folder }: Drop): void {
    this.log.warn('dropped a message', { surface: kind, reason, sender, uid, folder });
  }

  /** Returns undefined if the message was acted on. */
  private async admit(message: ReceivedMessage): Promise<Rejection | undefined> {
    const { state: chat = NEW_CHAT } = await this.streams.load(chats, message.chatId);
    const received = await this.withEdit(message, chat);
    const { key, command, recoveredFrom } = received;
    if (await this.isRepeat(received, chat)) return { reason: 'It repeats one that was handled.' };
    if (command?.name === 'pair') {
      const rejection = await this.admission.tryCode(received, command.argument);
      if (rejection) return rejection;
    }

    const admitted = await this.admission.withPairing(received);
    if (!admitted) return this.admission.rejectUnpaired(received);
    const paired = { ...admitted, repliedTo: await this.bindings.repliedTo(admitted, chat) };
    if (isKnown(chat, key)) return this.handle(paired);
    const isOld = recoveredFrom && command?.name !== 'pair';
    if (isOld && recoveredFrom < (await this.admission.pairedAt(paired)))
      return { reason: 'It was sent before its sender was paired.' };
    return (await this.limitRate(paired)) ?? this.handle(paired);
  }

  /** An edit never gives a command, since that could then act on something newer than the message. */
  private async withEdit(received: ReceivedMessage, chat: Chat): Promise<ReceivedMessage> {
    const { edit, key, senderId, sentAt = new Date() } = received;
    if (!edit) return received;
    const isFresh = edit.at.getTime() - sentAt.getTime() < FRESH_MS;
    if (isFresh && !(await this.isRepeat({ ...received, mayRepeatLate: true }, chat)))
      return received;
    const ofEdit = { key: messageKeyOf(senderId, edit.key), sentAt: edit.at };
    return { ...received, ...ofEdit, editOf: key, command: undefined };
  }

  /** A chat's state holds only its latest messages, so a late repeat is looked up in its stream. */
  private async isRepeat(received: ReceivedMessage, { handled }: Chat): Promise<boolean> {
    const { key, chatId, mayRepeatLate } = received;
    if (handled.includes(key)) return true;
    if (mayRepeatLate && handled.length === REMEMBERED_MESSAGES)
      for await (const { type, data } of this.streams.read(chats, chatId))
        if (type === 'chat.handled' && data.messageKey === key) return true;
    return false;
  }

  private async limitRate(received: PairedMessage): Promise<Rejection | undefined> {
    const { command, key, to, sentAt = new Date() } = received;
    // Commands that control a run are counted separately, so that a sender over the limit can still stop it.
    const kind = RUN_CONTROLS.some((name) => name === command?.name) ? 'control' : 'message';
    // A message counts in the minute in which it was sent, because a backlog arrives all at once.
    const minute = Math.floor(sentAt.getTime() / MINUTE_MS);
    const { count } = await this.counters.increment(`chat ${kind}:${to.pairingId}:${minute}`, 60);
    const excess = count - this.limits.chatMessagesPerMinute;
    if (excess <= 0) return undefined;
    // The message is recorded as handled, or a search for missed messages would carry it out later.
    await this.streams.decide(chats, to.chatId, authorOf(callerOf(received)), (chat = NEW_CHAT) =>
      finishMessage(chat, key, [], to),
    );
    const notice = excess === 1 ? TOO_FAST : undefined;
    return { reason: 'Its sender has exceeded limits.chatMessagesPerMinute.', notice };
  }

  /** A failure here is reported to the sender in a stored reply, so the rejection has no notice. */
  private async handle(received: PairedMessage): Promise<Rejection | undefined> {
    const { key, to } = received;
    let rejection: Rejection | undefined;
    if (isEmpty(received)) rejection = { reason: 'It has no text of its own.' };
    const failureReplies = (error: unknown): Content[] => {
      const { reason, apology } = this.explain(error);
      rejection = { reason };
      return [say(apology)];
    };
    const author = authorOf(callerOf(received));
    const noticeReplies = noticesFor(received).map(say);
    const { state } = await this.streams.decide(chats, to.chatId, author, {
      gather: (chat = NEW_CHAT, { now }) =>
        isKnown(chat, key)
          ? undefined
          : this.interpreter
              .plan(received, chat, now)
              .catch((error: unknown): Plan => ({ replies: failureReplies(error) })),
      decide: (chat = NEW_CHAT, plan) => {
        if (!plan) return [];
        const replies = noticeReplies.concat(plan.replies ?? []);
        return recordPlan(chat, key, { ...plan, replies }, to);
      },
    });

    const intent = state?.plans.find(({ messageKey }) => messageKey === key)?.intent;
    if (!intent) return rejection;
    const replies = await this.executor.perform(received, intent).catch(failureReplies);
    await this.streams.decide(chats, to.chatId, author, (chat = NEW_CHAT) =>
      finishMessage(chat, key, [...noticeReplies, ...replies], to),
    );
    return rejection;
  }

  /** A message that can never be handled must not hold up those behind it. */
  private explain(error: unknown): { reason: string; apology: string } {
    if (isTemporary(error)) throw error;
    if (error instanceof Refusal) {
      // A refusal's message may quote the sender, so only its code is logged.
      const apology = error.code === 'active_run_exists' ? BUSY : error.message;
      return { reason: `It was refused: ${error.code}.`, apology };
    }
    this.log.error("could not handle a chat's message", error);
    return { reason: 'Handling it failed, with the error above.', apology: BROKEN };
  }
}
