import {
  Undeliverable,
  delayAfter,
  type Address,
  type Channel,
  type Part,
} from '#libs/adapters/channels';
import type { Author, Streams } from '#libs/eventing';
import type { Grants } from '#libs/identity';
import { Background, KeyedMutex, atMost, pause } from '#libs/platform/concurrency';
import { messageOf, type Log, type LogFields } from '#libs/platform/logging';
import { NEW_CHAT, chats, type Chat, type Reply } from './chat';
import { endReply, inSendingOrder, recordPart } from './chat-decisions';
import type { ChatEvent, ReplyEnd } from './events';
import { unsentPartsOf, withoutFiles, type UnsentPart } from './reply-parts';
import type { ReplyRenderer } from './reply-renderer';
import type { Surface } from './surface';

const SETTLE_MS = 2000;
const DRAIN_MS = 3000;

interface Dependencies {
  readonly streams: Streams;
  readonly grants: Grants;
  readonly renderer: ReplyRenderer;
  readonly actor: Author['actor'];
  readonly log: Log;
}

/**
 * Sends a surface's replies, in order within a chat and concurrently across chats. Each part is
 * recorded once it is sent, so a retry or another node continues with the next.
 */
export class ReplySender {
  private readonly mutex = new KeyedMutex();
  /** The chats whose next round of sending is queued. That round will see every change made before it starts. */
  private readonly queued = new Set<string>();
  private readonly inFlight = new Map<string, Promise<unknown>>();
  /** These chats each have a message that is being handled. */
  private readonly handling = new Map<string, Promise<void>>();
  /** These chats are in a round of sending, and no message has come since it began. */
  private readonly undisturbed = new Set<string>();
  private readonly background: Background;

  constructor(
    private readonly surface: Surface,
    private readonly channel: Channel,
    private readonly dependencies: Dependencies,
  ) {
    this.background = new Background(dependencies.log.failure('a reply was interrupted'));
  }

  wake(chatId: string): void {
    if (this.queued.has(chatId)) return;
    this.queued.add(chatId);
    this.background.run(() =>
      this.mutex.run(chatId, () => {
        this.queued.delete(chatId);
        return this.withRetries(() => this.sendOpenReplies(chatId), Infinity);
      }),
    );
  }

  /** A notice is not recorded in the log, so it may be lost. */
  sendNotice(to: Address, key: string, text: string): void {
    const part = { key, spans: [{ text }], files: [] };
    this.background.run(() => this.withRetries(() => this.channel.send(to, part), 3));
  }

  /**
   * Handles a chat's message between two rounds of sending. The message may answer a part that is
   * not yet recorded, and its own answer must be queued before whatever it sets off is sent.
   */
  async handleBetweenRounds(chatId: string, handle: () => Promise<void>): Promise<void> {
    this.undisturbed.delete(chatId);
    const handling = settle(this.inFlight.get(chatId))
      .then(handle)
      .finally(() => this.handling.delete(chatId));
    this.handling.set(chatId, handling);
    await handling;
  }

  /** A part that is being sent gets time to be recorded, or it would be sent again. */
  async stop(): Promise<void> {
    await atMost(DRAIN_MS, this.background.stop());
  }

  private async withRetries(work: () => Promise<unknown>, attempts: number): Promise<void> {
    const { signal } = this.background;
    for (let attempt = 0; attempt < attempts && !signal.aborted; attempt += 1) {
      try {
        await work();
        return;
      } catch (error) {
        this.warn('could not send to a chat', { error: messageOf(error) });
        if (error instanceof Undeliverable) return;
        await pause(delayAfter(error, attempt, 500), signal);
      }
    }
  }

  private async sendOpenReplies(chatId: string): Promise<void> {
    const giveUpAt = performance.now() + SETTLE_MS;
    while (this.handling.has(chatId) && performance.now() < giveUpAt)
      await settle(this.handling.get(chatId));
    this.undisturbed.add(chatId);
    try {
      const { state: first = NEW_CHAT } = await this.dependencies.streams.load(chats, chatId);
      let chat: Chat | undefined = first;
      for (const reply of inSendingOrder(first.replies))
        chat = chat && (await this.sendReply(chat, reply));
      if (!chat) this.wake(chatId);
    } finally {
      this.undisturbed.delete(chatId);
    }
  }

  /** Returns undefined, and sends nothing, if a newer message may have changed what comes first. */
  private async sendReply(before: Chat, reply: Reply): Promise<Chat | undefined> {
    const { grants, renderer } = this.dependencies;
    const { principalId } = this.surface;
    const pairing = { kind: 'pairing', id: reply.pairingId, principalId } as const;
    const grant = await grants.of(pairing);
    if (grant.revoked) return this.end(reply, 'revoked');
    const { texts, isComplete } = await renderer.render({ chat: before, reply, grant });
    if (reply.content.kind === 'run' && !this.undisturbed.has(reply.chatId)) return undefined;
    let chat = before;
    let outcome: ReplyEnd['outcome'] = 'sent';
    for (const text of texts) {
      for (const part of unsentPartsOf(this.channel, reply, text)) {
        if (this.background.signal.aborted) return chat;
        if ((await grants.of(pairing)).revoked) return this.end(reply, 'revoked');
        const sending = this.send(reply, part);
        this.inFlight.set(reply.chatId, sending);
        try {
          chat = await sending.finally(() => this.inFlight.delete(reply.chatId));
        } catch (error) {
          if (!(error instanceof Undeliverable)) throw error;
          // The service may have refused only this text, so the reply continues with the next.
          this.warn('a chat refused a text', { error: error.message });
          outcome = 'undeliverable';
          break;
        }
      }
    }
    return isComplete ? this.end(reply, outcome) : chat;
  }

  private async send(reply: Reply, { part, record }: UnsentPart): Promise<Chat> {
    const send = (it: Part): Promise<string | undefined> => this.channel.send(reply.address, it);
    const reference = await send(part).catch((error: unknown) => {
      if (!(error instanceof Undeliverable) || part.files.length === 0) throw error;
      return send(withoutFiles(part, error.message));
    });
    return this.decide(reply, (chat) => recordPart(chat, { ...record, reference }));
  }

  private end(reply: Reply, outcome: ReplyEnd['outcome']): Promise<Chat> {
    const { replyId, pairingId } = reply;
    if (outcome === 'revoked')
      this.warn('dropped a reply', { reason: 'Its pairing is revoked.', pairingId });
    return this.decide(reply, (chat) => endReply(chat, { replyId, outcome }));
  }

  private async decide(reply: Reply, decision: (chat: Chat) => ChatEvent[]): Promise<Chat> {
    const { streams, actor } = this.dependencies;
    const author = { actor, correlationId: reply.replyId };
    const { state } = await streams.decide(chats, reply.chatId, author, (chat = NEW_CHAT) =>
      decision(chat),
    );
    return state ?? NEW_CHAT;
  }

  private warn(message: string, fields: LogFields): void {
    this.dependencies.log.warn(message, { surface: this.surface.kind, ...fields });
  }
}

async function settle(work: Promise<unknown> | undefined): Promise<void> {
  if (work) await atMost(SETTLE_MS, Promise.allSettled([work]));
}
