import { Injectable } from '@nestjs/common';
import { Grants } from '#libs/access';
import type { Inbound } from '#libs/channels';
import { Turns } from '#libs/concurrency';
import { activePairingOf, senders } from '#libs/devices';
import { RateCounters, Refusal, Streams, isTemporary } from '#libs/eventing';
import { authorOf, derivedId } from '#libs/identity';
import { Log } from '#libs/logging';
import { DeploymentKey, Limits } from '#libs/settings';
import { NEW_CHAT, chats, type Content } from './chat';
import type { Courier } from './courier';
import { adopt, chatIdOf, finish, isKnown, type Plan } from './decisions';
import { Deeds } from './deeds';
import { commandIn, type Letter } from './letter';
import { Pairer, type Knock } from './pairer';
import { Planner } from './planner';
import type { Surface } from './surface';
import { BROKEN, BUSY, NO_MEDIA, TOO_FAST, say } from './words';

const CONTROLS: readonly (string | undefined)[] = ['stop', 'approve', 'deny'];

/**
 * Where the messages of all channels enter. What a message asks is stored before it is done, and
 * doing it can be repeated, so a channel may deliver it any number of times.
 */
@Injectable()
export class Ingress {
  private readonly turns = new Turns();

  constructor(
    private readonly streams: Streams,
    private readonly grants: Grants,
    private readonly pairer: Pairer,
    private readonly planner: Planner,
    private readonly deeds: Deeds,
    private readonly counters: RateCounters,
    private readonly key: DeploymentKey,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {}

  /** Rejects only if the message should come again. */
  take(surface: Surface, message: Inbound, courier: Courier): Promise<void> {
    const senderId = derivedId(this.key.keyedHash(`sender ${surface.id}`, message.sender.id));
    const knock = { surface, senderId, key: derivedId(senderId, message.key), message };
    const chatId = chatIdOf(surface.id, senderId, message.place);
    return this.turns.take(chatId, async () => {
      await courier.settled(chatId);
      const notice = await this.admit(knock, chatId);
      if (notice) courier.remark(message.replyTo, knock.key, notice);
    });
  }

  /** Answers what to tell a sender whose message leaves no trace in the log. */
  private async admit(knock: Knock, chatId: string): Promise<string | undefined> {
    const { state: chat = NEW_CHAT } = await this.streams.load(chats, chatId);
    if (chat.handled.includes(knock.key)) return undefined;
    const command = commandIn(knock.message.text);
    if (command?.name === 'pair') {
      const outcome = await this.pairer.tryCode(knock, command.argument);
      if (outcome !== true) return outcome;
    }

    const letter = await this.letterOf(knock, chatId, command);
    if (!letter) return this.pairer.turnAway(knock);
    if (!isKnown(chat, knock.key)) {
      // Counted apart, so that a sender who has written too much can still stop what it began.
      const kind = CONTROLS.includes(command?.name) ? 'control' : 'message';
      const { count } = await this.counters.increment(`chat ${kind}:${letter.to.pairingId}`, 60);
      const excess = count - this.limits.chatMessagesPerMinute;
      if (excess > 0) return excess === 1 ? TOO_FAST : undefined;
    }
    await this.handle(letter);
    return undefined;
  }

  private async letterOf(
    { surface, senderId, key, message }: Knock,
    chatId: string,
    command: Letter['command'],
  ): Promise<Letter | undefined> {
    const pairing = activePairingOf((await this.streams.load(senders, senderId)).state);
    if (!pairing) return undefined;
    const grant = await this.grants.of({
      kind: 'pairing',
      id: pairing.id,
      principalId: surface.principalId,
    });
    if (grant.revoked) return undefined;
    const { text, hasMedia, approvalId, place, replyTo: address } = message;
    const isPrivate = place.kind === 'direct' && !pairing.guest;
    return {
      surface,
      key,
      text,
      command,
      hasMedia,
      approvalId,
      grant,
      isGuest: pairing.guest,
      isInThread: place.kind === 'thread',
      to: { chatId, deviceId: surface.id, pairingId: pairing.id, address, isPrivate },
    };
  }

  private async handle(letter: Letter): Promise<void> {
    const { key, to, grant, hasMedia } = letter;
    const author = authorOf({ credential: grant.credential, requestId: key });
    const asides = hasMedia ? [say(NO_MEDIA)] : [];
    const { state } = await this.streams.decide(
      chats,
      to.chatId,
      author,
      async (chat = NEW_CHAT, { now }) => {
        if (isKnown(chat, key)) return [];
        const plan = await this.planner
          .plan(letter, chat, now)
          .catch((error: unknown): Plan => ({ replies: this.apologyFor(error) }));
        return adopt(chat, key, { ...plan, replies: [...asides, ...(plan.replies ?? [])] }, to);
      },
    );

    const intent = state?.plans.find(({ messageKey }) => messageKey === key)?.intent;
    if (!intent) return;
    const replies = await this.deeds
      .perform(letter, intent)
      .catch((error: unknown) => this.apologyFor(error));
    await this.streams.decide(chats, to.chatId, author, (chat = NEW_CHAT) =>
      finish(chat, key, [...asides, ...replies], to),
    );
  }

  /** A message that can never be handled must not hold up those behind it. */
  private apologyFor(error: unknown): Content[] {
    if (isTemporary(error)) throw error;
    if (error instanceof Refusal)
      return [say(error.code === 'active_run_exists' ? BUSY : error.message)];
    this.log.error("could not handle a chat's message", error);
    return [say(BROKEN)];
  }
}
