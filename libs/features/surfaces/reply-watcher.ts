import { Injectable } from '@nestjs/common';
import type { SessionEvent } from '#libs/contracts';
import { earlierSubmission, endingOf, keyDigestOf } from '#libs/engine';
import { Leases, LiveFeed, Streams } from '#libs/eventing';
import { Wakeup } from '#libs/platform/concurrency';
import { Runs, addressOf, sessionEvents, sessions } from '#libs/sessions';
import { NEW_CHAT, chats } from './chat';
import { finishMessage } from './chat-decisions';
import { OpenReplies } from './ports';
import type { ReplySender } from './reply-sender';
import type { Surface } from './surface';

/** Watches the log for chats that may have a reply to send. A chat whose run is waiting costs nothing. */
@Injectable()
export class ReplyWatcher {
  constructor(
    private readonly feed: LiveFeed,
    private readonly streams: Streams,
    private readonly leases: Leases,
    private readonly runs: Runs,
    private readonly replies: OpenReplies,
  ) {}

  /** This starts with every chat that has an open reply, so nothing is lost if it fails and is restarted. */
  async follow(surface: Surface, sender: ReplySender, signal: AbortSignal): Promise<void> {
    const { id: deviceId, principalId } = surface;
    const changedRuns = new Set<string>();
    const changes = new Wakeup();
    const subscription = this.feed.ofKind(chats.events).subscribe(({ type, data }) => {
      if (type === 'chat.reply_queued' && data.deviceId === deviceId) sender.wake(data.chatId);
    });
    subscription.add(
      this.feed.ofKind(sessionEvents).subscribe((event) => {
        const runId = event.principalId === principalId ? runWithOutput(event) : undefined;
        if (!runId) return;
        changedRuns.add(runId);
        changes.notify();
      }),
    );
    try {
      for (const chatId of await this.replies.chatsOf(deviceId)) {
        await this.adoptRuns(chatId);
        sender.wake(chatId);
      }
      while (!signal.aborted) {
        const seen = changes.count;
        const runIds = [...changedRuns];
        changedRuns.clear();
        if (runIds.length > 0) {
          const roots = await Promise.all(runIds.map((runId) => this.rootOf(runId)));
          for (const chatId of await this.replies.chatsOf(deviceId, roots)) sender.wake(chatId);
        }
        await changes.wait(seen, undefined, signal);
      }
    } finally {
      subscription.unsubscribe();
    }
  }

  /** A crash may have come between a submission and its record, and the channel may never repeat it. */
  private async adoptRuns(chatId: string): Promise<void> {
    const { state: { plans, binding } = NEW_CHAT } = await this.streams.load(chats, chatId);
    for (const { messageKey, intent, to } of plans) {
      // A chat is bound to a fork before anything is sent to that.
      const forkId = intent.kind === 'resend' ? binding?.sessionId : undefined;
      const { sessionId = forkId, fromRevision = 0 } = intent.kind === 'submit' ? intent : {};
      if (!sessionId) continue;
      const { state: session } = await this.streams.load(sessions, sessionId);
      const keyDigest = keyDigestOf(to.pairingId, messageKey);
      const runId = session && earlierSubmission(session, { keyDigest })?.madeId;
      if (!runId) continue;
      const author = { actor: this.leases.actor, correlationId: messageKey };
      await this.streams.decide(chats, chatId, author, (chat = NEW_CHAT) =>
        finishMessage(chat, messageKey, [{ kind: 'run', runId, fromRevision }], to),
      );
    }
  }

  private async rootOf(runId: string): Promise<string> {
    const parentRunId = (await this.runs.active(addressOf('run', runId)))?.run.lineage?.parentRunId;
    return parentRunId ? this.rootOf(parentRunId) : runId;
  }
}

function runWithOutput(event: SessionEvent): string | undefined {
  const { type, data } = event;
  const hasOutput =
    type === 'run.suspended' ||
    type === 'run.delayed' ||
    type === 'approval.requested' ||
    (type === 'message.added' && data.role === 'assistant');
  return hasOutput ? (data.runId ?? undefined) : endingOf(event)?.runId;
}
