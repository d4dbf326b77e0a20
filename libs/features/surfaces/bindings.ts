import { Injectable } from '@nestjs/common';
import type { Session } from '#libs/engine';
import { Streams, nextRevision } from '#libs/eventing';
import { AgentDirectory, sessions } from '#libs/sessions';
import { Limits } from '#libs/settings';
import type { Chat } from './chat';
import type { ChatEvent, RunContent } from './events';
import type { PairedMessage } from './message';

/** The session to which a chat is bound. `session` is undefined until the session has been opened. */
interface BoundSession {
  readonly id: string;
  readonly session: Session | undefined;
  /** A chat queues this reply to follow the session's active run. */
  readonly follow: RunContent | undefined;
  readonly revision: number;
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

  /** The agent's version and the idle time both count from the binding, so that an old session can be joined. */
  async isOutdated({ id, revision }: BoundSession, { binding }: Chat, now: Date): Promise<boolean> {
    if (!binding || (await this.agents.latest(binding.agent.name)).version > binding.agent.version)
      return true;
    let activeAt = Date.parse(binding.at);
    for await (const { at } of this.streams.read(sessions, id, Math.max(0, revision - 1), 1))
      activeAt = Math.max(activeAt, Date.parse(at));
    return now.getTime() - activeAt >= this.limits.chatIdleSeconds * 1000;
  }

  async bind({ to }: PairedMessage, sessionId: string, name: string): Promise<ChatEvent> {
    const agent = await this.agents.latest(name);
    return { type: 'chat.bound', data: { sessionId, pairingId: to.pairingId, agent } };
  }
}
