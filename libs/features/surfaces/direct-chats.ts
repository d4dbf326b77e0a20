import { Injectable } from '@nestjs/common';
import type { Address, DirectChat, Inbox } from '#libs/adapters/channels';
import { Streams } from '#libs/eventing';
import { senderIdOf } from '#libs/identity';
import { backoff, pause } from '#libs/platform/concurrency';
import { Runs } from '#libs/sessions';
import { Bindings } from './bindings';
import { chatIdOf, chats, messageKeyOf } from './chat';
import { isKnown } from './chat-decisions';
import { commandIn } from './message';
import { PairedSenders } from './ports';

/** How far a service's time for a reply may lie from the time at which we recorded it. */
const CLOCK_TOLERANCE_MS = 30_000;

@Injectable()
export class DirectChats {
  constructor(
    private readonly paired: PairedSenders,
    private readonly streams: Streams,
    private readonly bindings: Bindings,
    private readonly runs: Runs,
  ) {}

  async of(deviceId: string, take: Inbox['take']): Promise<DirectChat[]> {
    const found: DirectChat[] = [];
    for (const { pairingId, channelId, pairedAt } of await this.paired.of(deviceId)) {
      const senderId = senderIdOf(pairingId);
      const chatId = chatIdOf(deviceId, senderId, { kind: 'direct' });
      const readAt = Date.now();
      const handled = new Set<string>();
      const addresses: Address[] = [];
      const sentAt: number[] = [];
      // The folded chat keeps only its latest messages, so we read the whole stream.
      for await (const { type, data, at } of this.streams.read(chats, chatId)) {
        if (type === 'chat.handled') handled.add(data.messageKey);
        if (type === 'chat.reply_queued') addresses.push(data.address);
        if (type === 'chat.part_sent') sentAt.push(Date.parse(at));
      }
      found.push({
        senderId: channelId,
        pairedAt: new Date(pairedAt),
        addresses,
        hasHandled: (key) => handled.has(messageKeyOf(senderId, key)),
        knowsReplyAt: (time) =>
          time.getTime() > readAt - CLOCK_TOLERANCE_MS ||
          sentAt.some((at) => Math.abs(at - time.getTime()) < CLOCK_TOLERANCE_MS),
        takeMissed: async (message, signal) => {
          const key = messageKeyOf(senderId, message.key);
          if (!commandIn(message.text)) await this.untilIdle(chatId, key, signal);
          if (!signal.aborted) await take({ ...message, isRecovered: true });
        },
      });
    }
    return found;
  }

  /** A backlog arrives all at once. Without this wait, the run of its first message would take in the rest, and answer all at once. */
  private async untilIdle(chatId: string, key: string, signal: AbortSignal): Promise<void> {
    for (let attempt = 0; !signal.aborted && (await this.mustWait(chatId, key)); attempt += 1)
      await pause(backoff(attempt, 50, 1000), signal);
  }

  /** A run that waits for a person or a device may do so for days, so it does not count. Nor does one that may already have this message. */
  private async mustWait(chatId: string, key: string): Promise<boolean> {
    const { state: chat } = await this.streams.load(chats, chatId);
    const binding = chat && !isKnown(chat, key) ? chat.binding : undefined;
    const run = binding && (await this.bindings.read(binding.sessionId)).session?.run;
    return run ? !(await this.runs.innermost(run)).suspension : false;
  }
}
