import { WebClient, type KnownBlock, type WebClientOptions } from '@slack/web-api';
import { TRANSFER_TIMEOUT_MS } from '../channel';
import type { Address } from '../inbound';
import { REDIRECTED, Undeliverable, type OutboundFile, type Part } from '../outbound';
import { isPlain, textOf } from '../spans';
import { blocksFor, escaped } from './blocks';
import { keyOf } from './envelopes';
import { askForScope, isPermanent, throttledOr } from './errors';
import { ResponseUrls } from './response-urls';

/** These concern the app and not the message, which waits until they are mended. */
const BAD_APP =
  /^(invalid_auth|not_authed|token_|not_allowed_token|account_inactive|accesslimited|org_login|team_|message_limit)/;
const BAD_BLOCKS = /^(invalid_blocks|msg_blocks_too_long)/;
const LOST_THREAD =
  /^(thread_not_found|invalid_thread_ts|cannot_reply_to_message|restricted_action_(thread_locked|non_threadable_channel))$/;
/** To a bot outside it, a private channel or a group chat does not exist. */
const CLOSED_ROOM = /^(not_in_channel|channel_not_found|is_archived|restricted_action|posting_to_)/;

const AS_TEXT = {
  mrkdwn: false,
  parse: 'none',
  link_names: false,
  unfurl_links: false,
  unfurl_media: false,
} as const;

/** Each cure changes one of these, and so is applied at most once. */
interface Attempt extends Partial<Record<'thread' | 'user', string>> {
  readonly channel: string;
  readonly mayJoin?: boolean;
  readonly isUnformatted?: boolean;
  readonly isRedirected?: boolean;
}

export class SlackSender {
  readonly responseUrls = new ResponseUrls();
  private readonly uploads: WebClient;

  constructor(
    private readonly web: WebClient,
    options: WebClientOptions,
  ) {
    this.uploads = new WebClient(web.token, { ...options, timeout: TRANSFER_TIMEOUT_MS });
  }

  /** Where the bot may not post, the user who asked gets the answer privately. */
  async send(to: Address, part: Part): Promise<string | undefined> {
    const { channel = '', thread, user } = to;
    const [file] = part.files;
    if (file?.bytes === 0) throw new Undeliverable('Slack takes no empty file.');
    for (let attempt: Attempt = { channel, thread, user, mayJoin: part.isForAll }; ;) {
      try {
        return await (file ? this.upload(attempt, file) : this.post(attempt, part));
      } catch (error) {
        if (!isPermanent(error) || BAD_APP.test(error.data.error)) throw throttledOr(error);
        const code = error.data.error;
        if (code === 'missing_scope' && !file) throw error;
        const cure = await this.cureFor(code, attempt);
        if (!cure)
          throw new Undeliverable(code === 'missing_scope' ? askForScope('files:write') : code);
        const mayRespond = cure.isRedirected && !file;
        if (mayRespond && (await this.responseUrls.respond(to, messageOf(attempt, part))))
          return undefined;
        attempt = { ...attempt, ...cure };
      }
    }
  }

  private async cureFor(code: string, attempt: Attempt): Promise<Partial<Attempt> | undefined> {
    const { channel, thread, user, mayJoin, isUnformatted } = attempt;
    if (!isUnformatted && BAD_BLOCKS.test(code)) return { isUnformatted: true };
    // Whoever reads a thread also reads the rest of its channel.
    if (thread && LOST_THREAD.test(code)) return { thread: undefined };
    if (mayJoin && code === 'not_in_channel' && (await this.join(channel)))
      return { mayJoin: false };
    if (!user || !CLOSED_ROOM.test(code)) return undefined;
    return { channel: user, thread: undefined, user: undefined, isRedirected: true };
  }

  /** A bot can join only a public channel, and only with the scope `channels:join`. */
  private async join(channel: string): Promise<boolean> {
    try {
      await this.web.conversations.join({ channel });
      return true;
    } catch (error) {
      if (isPermanent(error)) return false;
      throw throttledOr(error);
    }
  }

  private async post(attempt: Attempt, part: Part): Promise<string> {
    const { channel = '', ts = '' } = await this.web.chat.postMessage({
      channel: attempt.channel,
      thread_ts: attempt.thread,
      ...messageOf(attempt, part),
    });
    return keyOf(channel, ts);
  }

  /** Unlike a message, a file cannot be addressed to a user, but only to the id of their chat. */
  private async upload({ channel, thread }: Attempt, file: OutboundFile): Promise<undefined> {
    const isUser = /^[UW]/.test(channel);
    const chat = isUser ? (await this.web.conversations.open({ users: channel })).channel : {};
    const upload = {
      channel_id: chat?.id ?? channel,
      filename: file.name,
      file: await file.read(),
    };
    await this.uploads.filesUploadV2(thread ? { ...upload, thread_ts: thread } : upload);
    return undefined;
  }
}

/** Beside blocks, the text is what a notification shows. */
function messageOf(
  { isRedirected, isUnformatted }: Attempt,
  { spans: own, buttons = [] }: Part,
): typeof AS_TEXT & { text: string; blocks?: KnownBlock[] } {
  const spans = isRedirected ? [REDIRECTED, ...own] : own;
  const needsBlocks = !isUnformatted && (buttons.length > 0 || !isPlain(spans));
  const blocks = needsBlocks ? { blocks: blocksFor(spans, buttons) } : {};
  return { text: escaped(textOf(spans)), ...AS_TEXT, ...blocks };
}
