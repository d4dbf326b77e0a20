import type { WebClient } from '@slack/web-api';
import { z } from 'zod';
import { approvalIn } from '../buttons';
import { joined, type Contents, type Inbound, type Quote } from '../inbound';
import { contentsOf, shown, type Download } from './contents';
import { isDirect, keyOf, type SlackInbound } from './envelopes';
import { askForScope, isPermanent } from './errors';

const PAGE_SIZE = 999;
const MAX_PAGES = 5;
const MAX_QUOTED = 50;

const entry = shown.extend({
  ts: z.string(),
  user: z.string().optional(),
  username: z.string().optional().catch(undefined),
});
type Entry = z.infer<typeof entry>;

const actions = z.object({ elements: z.array(z.object({ value: z.string() })) });

/** An event holds nothing of its thread, so this reads what the agent has not seen of it. */
export class SlackThreads {
  constructor(
    private readonly web: WebClient,
    private readonly botId: string,
    private readonly download: Download,
  ) {}

  async withThread(message: SlackInbound): Promise<Inbound> {
    const { channel = '', thread } = message.replyTo;
    if (!thread || !message.ts || message.ts === thread) return message;
    try {
      const earlier = await this.before(channel, thread, message.ts);
      const ours = earlier.findLast(({ user }) => user === this.botId);
      const context = this.unseenOf(earlier, channel, message.sender.id);
      return {
        ...message,
        ...joined([context, message]),
        repliesTo: ours && keyOf(channel, ours.ts),
        approvalId: approvalIn(actions.safeParse(ours?.blocks.at(-1)).data?.elements[0]?.value),
      };
    } catch (error) {
      const code = isPermanent(error) ? error.data.error : undefined;
      if (code === 'thread_not_found') return message;
      const scope = isDirect(channel) ? 'im:history' : 'channels:history or groups:history';
      const cure = code === 'missing_scope' ? ` ${askForScope(scope)}` : '';
      const unread = [`The earlier messages of its thread could not be read.${cure}`];
      return { ...message, ...joined([message, { text: '', unread }]) };
    }
  }

  private async before(channel: string, ts: string, latest: string): Promise<Entry[]> {
    // Each page begins with the thread's first message.
    const entries = new Map<string, Entry>();
    let cursor: string | undefined;
    for (let n = 0; n === 0 || cursor; n += 1) {
      if (n === MAX_PAGES) throw new Error('The thread is too long.');
      const request = { channel, ts, latest, limit: PAGE_SIZE, cursor };
      const { messages, response_metadata: more } = await this.web.conversations.replies(request);
      for (const it of z.array(entry).parse(messages)) entries.set(it.ts, it);
      cursor = more?.next_cursor;
    }
    return [...entries.values()].filter((it) => Number(it.ts) < Number(latest));
  }

  /** The agent has seen all up to its own last reply, and every later reply that was addressed to it. */
  private unseenOf(earlier: readonly Entry[], channel: string, senderId: string): Contents {
    const answered = earlier.findLastIndex(({ user }, n) => n > 0 && user === this.botId);
    const unseen = earlier.filter(
      ({ text }, n) =>
        n > answered && (n === 0 || !(isDirect(channel) || text.includes(`<@${this.botId}>`))),
    );
    const leftOut = Math.max(0, unseen.length - MAX_QUOTED);
    const unread = leftOut > 0 ? [`${leftOut} older replies in its thread were left out.`] : [];
    const quoted = unseen.toSpliced(1, leftOut).map((it): Contents => {
      const { text, quotes, ...rest } = contentsOf(it, this.download);
      const by = it.user === this.botId ? 'assistant' : it.user === senderId ? 'sender' : 'other';
      const quote: Quote = { kind: 'reply', by, author: it.username ?? `@${it.user ?? ''}`, text };
      return { ...rest, text: '', quotes: [quote, ...quotes] };
    });
    return joined([...quoted, { text: '', unread }]);
  }
}
