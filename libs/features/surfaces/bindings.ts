import { Injectable } from '@nestjs/common';
import type { Session } from '#libs/engine';
import { Streams, nextRevision } from '#libs/eventing';
import { assertHasScope, newId } from '#libs/identity';
import { MINUTE_MS } from '#libs/platform/concurrency';
import { AgentDirectory, sessions } from '#libs/sessions';
import { Limits } from '#libs/settings';
import { chatIdOf, chats, type Chat, type SentMessage } from './chat';
import type { ChatEvent, RunContent } from './events';
import type { PairedMessage } from './message';

/** A chat's own conversation counts as going on, and an interjection as fresh, for this long. */
const ATTENTION_MS = 60 * MINUTE_MS;

/** The session to which a chat is bound. `session` is undefined until the session has been opened. */
export interface BoundSession {
  readonly id: string;
  readonly session: Session | undefined;
  /** A chat queues this reply to follow the session's active run. */
  readonly follow: RunContent | undefined;
  readonly revision: number;
}

/** A message is meant for this session, and these events bind the chat to it. */
export interface Target extends BoundSession {
  readonly events: readonly ChatEvent[];
}

@Injectable()
export class Bindings {
  constructor(
    private readonly streams: Streams,
    private readonly agents: AgentDirectory,
    private readonly limits: Limits,
  ) {}

  /** A new pairing never inherits the session of an earlier one, because it may be a guest's. */
  async currentOf(
    { to, place }: PairedMessage,
    { binding }: Chat,
  ): Promise<BoundSession | undefined> {
    if (!binding || (place.kind !== 'thread' && binding.pairingId !== to.pairingId))
      return undefined;
    const current = await this.read(binding.sessionId);
    const wasDeleted = !current.session && current.revision > 0;
    return wasDeleted ? undefined : current;
  }

  async read(id: string): Promise<BoundSession> {
    const loaded = await this.streams.load(sessions, id);
    const revision = nextRevision(loaded);
    const runId = loaded.state?.run?.id;
    const follow = runId ? ({ kind: 'run', runId, fromRevision: revision } as const) : undefined;
    return { id, session: loaded.state, revision, follow };
  }

  /** A reply to a mail that began a thread is in that thread's chat, and the mail in the sender's own. */
  async repliedTo(received: PairedMessage, chat: Chat): Promise<SentMessage | undefined> {
    const { repliesTo, surface, senderId, to } = received;
    if (repliesTo === undefined) return undefined;
    const homeId = chatIdOf(surface.id, senderId, { kind: 'direct' });
    const home = to.isPrivate ? (await this.streams.load(chats, homeId)).state : undefined;
    return [...chat.sentMessages, ...(home?.sentMessages ?? [])].find(
      ({ reference }) => reference === repliesTo,
    );
  }

  /** Returns the other conversation that a private message replies to, or that has just spoken unasked. */
  async otherOf(received: PairedMessage, chat: Chat): Promise<BoundSession | undefined> {
    const { to, repliedTo } = received;
    const { sessionId, pairingId } = repliedTo?.sessionId ? repliedTo : (chat.interjection ?? {});
    if (!sessionId || !to.isPrivate || pairingId !== to.pairingId) return undefined;
    const [other, current] = [await this.read(sessionId), await this.currentOf(received, chat)];
    return other.session && familyIdOf(other) !== familyIdOf(current) ? other : undefined;
  }

  /** Returns the session in which an ordinary message goes on. */
  async targetOf(received: PairedMessage, chat: Chat, now: Date): Promise<Target> {
    const current = await this.currentOf(received, chat);
    const other = await this.otherOf(received, chat);
    const isReply = received.to.isPrivate && Boolean(received.repliedTo?.sessionId);
    const activeAt = current ? await this.activeAt(current, chat) : 0;
    const spokeAt = Date.parse(chat.interjection?.at ?? '');
    if (other?.session && (isReply || isAboutInterjection(activeAt, spokeAt, now.getTime())))
      return { ...other, events: [await this.bind(received, other.id, other.session.agent.name)] };
    if (current && (current.follow || isReply || !(await this.isOutdated(chat, activeAt, now))))
      return { ...current, events: [] };

    assertHasScope(received.grant, 'session.write');
    const id = newId();
    const events = [await this.bind(received, id, received.surface.agent)];
    return { id, session: undefined, follow: undefined, revision: 0, events };
  }

  async bind({ to }: PairedMessage, sessionId: string, name: string): Promise<ChatEvent> {
    const agent = await this.agents.latest(name);
    return { type: 'chat.bound', data: { sessionId, pairingId: to.pairingId, agent } };
  }

  /** The agent's version and the idle time both count from the binding, so that an old session can be joined. */
  private async isOutdated({ binding }: Chat, activeAt: number, now: Date): Promise<boolean> {
    if (!binding || (await this.agents.latest(binding.agent.name)).version > binding.agent.version)
      return true;
    return now.getTime() - activeAt >= this.limits.chatIdleSeconds * 1000;
  }

  private async activeAt({ id, revision }: BoundSession, { binding }: Chat): Promise<number> {
    let activeAt = binding ? Date.parse(binding.at) : 0;
    for await (const { at } of this.streams.read(sessions, id, Math.max(0, revision - 1), 1))
      activeAt = Math.max(activeAt, Date.parse(at));
    return activeAt;
  }
}

/** A reminder does not take over a conversation that was going on, nor a message that comes much later. */
export function isAboutInterjection(activeAt: number, spokeAt: number, now: number): boolean {
  return spokeAt - activeAt >= ATTENTION_MS && now - spokeAt < ATTENTION_MS;
}

export function familyIdOf(
  bound: Pick<BoundSession, 'id' | 'session'> | undefined,
): string | undefined {
  return bound?.session?.fork?.familyId ?? bound?.id;
}
