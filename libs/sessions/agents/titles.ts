import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { AgentFailure, titleFor } from '#libs/adapters/model';
import type { Tokens } from '#libs/contracts';
import { titleSession } from '#libs/engine';
import { Leases, Streams } from '#libs/eventing';
import { Background } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { Settings, type Model } from '#libs/settings';
import type { ClaimedRun } from '../local-worker';
import { sessions } from '../session';
import { ModelTurns } from './turns';

/**
 * Has a model title a new conversation, once its first step shows that the model works. Nothing
 * waits for that, and if it fails, the session goes by the beginning of its first message.
 */
@Injectable()
export class ModelTitles implements OnModuleDestroy {
  private readonly background: Background;

  constructor(
    private readonly streams: Streams,
    private readonly turns: ModelTurns,
    private readonly leases: Leases,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    this.background = new Background(log.failure('could not title a conversation'));
  }

  /** `claimed` is the run as it was before the step. */
  propose(claimed: ClaimedRun, modelName: string): void {
    const { session, run } = claimed;
    const model = this.settings.models.find(modelName);
    const isNew = !session.isTitled && session.lastReplyId === null && run.steps === 0;
    const isListed = !session.opener && !run.lineage;
    if (this.settings.conversations.modelTitles && model && isNew && isListed)
      this.background.run(() => this.title(claimed, model));
  }

  onModuleDestroy(): Promise<void> {
    return this.background.stop();
  }

  private async title(claimed: ClaimedRun, model: Model): Promise<void> {
    const { session, run } = claimed;
    const { signal } = this.background;
    const admit = (estimate: Tokens) => this.turns.admit(claimed, model, estimate, signal);
    const turn = { sessionId: `${session.id}-title`, signal, admit };
    const first = await this.firstMessageOf(session.id);
    try {
      const title = first && (await titleFor({ model, limits: this.settings.limits, turn }, first));
      if (!title) return;
      const author = { actor: this.leases.actor, correlationId: run.id };
      await this.streams.decide(sessions, session.id, author, (current) =>
        current ? titleSession(current, title) : [],
      );
    } catch (error) {
      // A provider's message may quote the conversation, so only its code is logged.
      if (error instanceof AgentFailure)
        this.log.warn('the model gave no title', { code: error.code });
      else if (!signal.aborted) throw error;
    }
  }

  private async firstMessageOf(
    sessionId: string,
  ): Promise<Parameters<typeof titleFor>[1] | undefined> {
    for await (const { type, data } of this.streams.read(sessions, sessionId))
      if (type === 'message.added' && data.role === 'user')
        return { message: data.content, files: data.attachments?.map(({ name }) => name) };
    return undefined;
  }
}
