import { Injectable } from '@nestjs/common';
import { Doorbell } from '#libs/concurrency';
import { LiveFeed } from '#libs/eventing';
import { Runs, addressOf, endingOf, sessionEvents, type SessionEvent } from '#libs/sessions';
import { chats } from './chat';
import { OpenReplies } from './ports';

/** Says which chats may have something to send. A chat whose run waits costs nothing meanwhile. */
@Injectable()
export class ReplyNews {
  constructor(
    private readonly feed: LiveFeed,
    private readonly runs: Runs,
    private readonly replies: OpenReplies,
  ) {}

  /** Begins with all chats that have an open reply, so a failure here loses nothing. */
  async follow(
    deviceId: string,
    principalId: string,
    wake: (chatId: string) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const moved = new Set<string>();
    const news = new Doorbell();
    const subscription = this.feed.ofKind(chats.events).subscribe(({ type, data }) => {
      if (type === 'chat.reply_queued' && data.deviceId === deviceId) wake(data.chatId);
    });
    subscription.add(
      this.feed.ofKind(sessionEvents).subscribe((event) => {
        const runId = event.principalId === principalId ? runWithNews(event) : undefined;
        if (!runId) return;
        moved.add(runId);
        news.ring();
      }),
    );
    try {
      for (const chatId of await this.replies.chatsOf(deviceId)) wake(chatId);
      while (!signal.aborted) {
        const seen = news.rings;
        const runIds = [...moved];
        moved.clear();
        if (runIds.length > 0) {
          const roots = await Promise.all(runIds.map((runId) => this.rootOf(runId)));
          for (const chatId of await this.replies.chatsOf(deviceId, roots)) wake(chatId);
        }
        await news.wait(seen, undefined, signal);
      }
    } finally {
      subscription.unsubscribe();
    }
  }

  private async rootOf(runId: string): Promise<string> {
    const parentRunId = (await this.runs.active(addressOf('run', runId)))?.run.lineage?.parentRunId;
    return parentRunId ? this.rootOf(parentRunId) : runId;
  }
}

function runWithNews(event: SessionEvent): string | undefined {
  const { type, data } = event;
  const isNews =
    type === 'run.suspended' ||
    type === 'approval.requested' ||
    (type === 'message.added' && data.role === 'assistant');
  return isNews ? data.runId : endingOf(event)?.runId;
}
