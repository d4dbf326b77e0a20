import type { WebClient } from '@slack/web-api';
import { z } from 'zod';
import { pause } from '#libs/platform/concurrency';
import { messageOf, type Log, type LogFields } from '#libs/platform/logging';
import { delayAfter, type DirectChat, type Inbox } from '../channel';
import { isDirect, keyOf, messageIn, timeOf, type Bot, type SlackInbound } from './envelopes';
import { isPermanent, throttledOr } from './errors';
import type { SlackThreads } from './threads';

const PAGE_SIZE = 999;
const MISSING_SCOPE =
  'Give the Slack app the scopes im:history and im:write, and install it again.';

const pageSchema = z.object({
  messages: z.array(
    z.looseObject({
      ts: z.string(),
      user: z.string().optional(),
      latest_reply: z.string().optional(),
    }),
  ),
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
});

type Entry = z.infer<typeof pageSchema>['messages'][number];

/** Finds what was written in direct chats while no connection was there to take it. */
export class SlackHistory {
  constructor(
    private readonly web: WebClient,
    private readonly bot: Bot,
    private readonly log: Log,
    private readonly signal: AbortSignal,
  ) {}

  /** Starts to take what each paired sender wrote while we were away, and returns those tasks by sender. */
  async catchUp(inbox: Inbox, threads: SlackThreads): Promise<Map<string, Promise<void>>> {
    const takeAll = async (chat: DirectChat): Promise<void> => {
      for (const message of await this.missedIn(chat))
        await chat.takeMissed(await threads.withThread(message), this.signal);
    };
    return new Map((await inbox.directChats()).map((chat) => [chat.senderId, takeAll(chat)]));
  }

  /** Returns the oldest first. A chat that Slack refuses permanently is logged, and counts as empty. */
  async missedIn(chat: DirectChat): Promise<SlackInbound[]> {
    try {
      const channel = await this.channelOf(chat);
      const entries = await this.entriesOf(channel, chat);
      const reachedAt = this.reachedAt(entries, channel, chat);
      return entries
        .filter(({ ts, user }) => user === chat.senderId && timeOf(ts).getTime() >= reachedAt)
        .flatMap(
          (entry) => messageIn({ event: { ...entry, channel, edited: undefined } }, this.bot) ?? [],
        )
        .filter(({ key }) => !chat.hasHandled(key));
    } catch (error) {
      if (!isPermanent(error)) throw error;
      const cause = error.data.error === 'missing_scope' ? MISSING_SCOPE : error.data.error;
      this.warn("could not read a chat's history", { sender: chat.senderId, error: cause });
      return [];
    }
  }

  /** Slack reads history only by the chat's own id, which a slash command does not give us. */
  private async channelOf({ addresses, senderId }: DirectChat): Promise<string> {
    const known = addresses.findLast(({ channel = '' }) => isDirect(channel))?.channel;
    if (known) return known;
    const { channel } = await this.retried(() => this.web.conversations.open({ users: senderId }));
    return channel?.id ?? '';
  }

  /**
   * History lists a thread only by its first message, however new its replies are. So all of it is
   * read, and then each thread that has grown.
   */
  private async entriesOf(channel: string, chat: DirectChat): Promise<Entry[]> {
    const { conversations } = this.web;
    const entries = await this.allPages((page) => conversations.history({ channel, ...page }));
    const reachedAt = this.reachedAt(entries, channel, chat);
    const byTs = new Map(entries.map((entry) => [entry.ts, entry]));
    for (const { ts, latest_reply: latest } of entries) {
      if (!latest || timeOf(latest).getTime() < reachedAt) continue;
      const thread = await this.allPages((page) => conversations.replies({ channel, ts, ...page }));
      for (const entry of thread) byTs.set(entry.ts, entry);
    }
    return [...byTs.values()].sort((a, b) => a.ts.localeCompare(b.ts, 'en', { numeric: true }));
  }

  /**
   * Messages are handled in order, so none before the last handled one is waiting. A reply that the
   * log does not know shows that the log is from a backup, and has forgotten what was handled.
   */
  private reachedAt(entries: readonly Entry[], channel: string, chat: DirectChat): number {
    return entries
      .filter(({ ts, user }) =>
        user === this.bot.id ? !chat.knowsReplyAt(timeOf(ts)) : chat.hasHandled(keyOf(channel, ts)),
      )
      .reduce((latest, { ts }) => Math.max(latest, timeOf(ts).getTime()), chat.pairedAt.getTime());
  }

  private async allPages(
    request: (page: { limit: number; cursor?: string }) => Promise<unknown>,
  ): Promise<Entry[]> {
    const entries: Entry[] = [];
    let cursor: string | undefined;
    do {
      const page = pageSchema.parse(
        await this.retried(() => request({ limit: PAGE_SIZE, cursor })),
      );
      entries.push(...page.messages);
      cursor = page.response_metadata?.next_cursor;
    } while (cursor);
    return entries;
  }

  /** Each request is retried alone, since a rate limit may never allow all of them in one go. */
  private async retried<T>(request: () => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt += 1) {
      this.signal.throwIfAborted();
      try {
        return await request();
      } catch (error) {
        if (isPermanent(error)) throw error;
        this.warn("waiting for a chat's history", { error: messageOf(error) });
        await pause(delayAfter(throttledOr(error), attempt, 500), this.signal);
      }
    }
  }

  private warn(message: string, fields: LogFields): void {
    this.log.warn(message, { surface: 'slack', ...fields });
  }
}
