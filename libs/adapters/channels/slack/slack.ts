import { SocketModeClient } from '@slack/socket-mode';
import {
  LogLevel,
  WebAPIPlatformError,
  WebClient,
  type KnownBlock,
  type Logger,
  type WebClientOptions,
} from '@slack/web-api';
import { abortScope, atMost, untilAborted } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import { buttonsFor } from '../buttons';
import {
  SEND_TIMEOUT_MS,
  Undeliverable,
  type Address,
  type Channel,
  type Inbound,
  type Inbox,
  type Part,
} from '../channel';
import { splitText } from '../parts';
import { inboundOf } from './envelopes';
import { SlackHistory, throttledOr } from './history';
import { ResponseUrls } from './response-urls';

/** This is the most that one of Slack's blocks holds. */
const MAX_LENGTH = 3000;
const ESCAPES: Partial<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
/** Slack would answer a retry with the same error. */
const PERMANENT =
  /channel|archived|restricted_action|invalid_blocks|cannot_dm|user_|msg_too_long|no_text|thread/;
/** To a bot outside it, a private channel or a group chat does not exist. */
const CLOSED_ROOM = /^(not_in_channel|channel_not_found|is_archived|restricted_action)/;
const REDIRECTED = '(In answer to what you wrote in a channel where I cannot post)';
const AS_TEXT = {
  mrkdwn: false,
  parse: 'none',
  link_names: false,
  unfurl_links: false,
  unfurl_media: false,
} as const;

interface Envelope {
  readonly type: string;
  readonly body: unknown;
  readonly ack: () => Promise<void>;
}

const ignore = (): void => undefined;

/** The SDK's own logger would print what users wrote. */
const logger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

export class Slack implements Channel {
  private readonly options: WebClientOptions;
  private readonly web: WebClient;
  private readonly responseUrls = new ResponseUrls();

  constructor(
    private readonly config: { appToken: string; botToken: string; apiRoot: string },
    private readonly log: Log,
  ) {
    // Retrying is left to the surface, which knows when to stop.
    this.options = {
      slackApiUrl: `${config.apiRoot}/`,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      timeout: SEND_TIMEOUT_MS,
      logger,
    };
    this.web = new WebClient(config.botToken, this.options);
  }

  async listen(inbox: Inbox, signal: AbortSignal): Promise<void> {
    const socket = new SocketModeClient({
      appToken: this.config.appToken,
      autoReconnectEnabled: false,
      clientOptions: this.options,
      logger,
    });
    const connection = abortScope(signal);
    const ended = new Promise<void>((resolve, reject) => {
      void untilAborted(connection.signal).then(resolve);
      socket.on('disconnected', () => {
        reject(new Error('Slack closed the connection.'));
      });
      this.connect(socket, inbox, connection.signal, reject).catch(reject);
    });
    await ended.catch(rethrow).finally(() => {
      connection.end();
      return atMost(2000, socket.disconnect());
    });
  }

  split(text: string): string[] {
    return splitText(text, MAX_LENGTH, (piece) => escaped(piece).length);
  }

  /** Where the bot may not post, the user who asked gets the answer privately. */
  async send(to: Address, { text: plain, approvalId }: Part): Promise<void> {
    const text = escaped(plain.toWellFormed());
    try {
      await this.post(to, text, approvalId);
    } catch (error) {
      if (!to.user || !(error instanceof Undeliverable && CLOSED_ROOM.test(error.message)))
        throw error;
      if (!(await this.responseUrls.respond(to, { text, ...AS_TEXT })))
        await this.post({ channel: to.user }, `${REDIRECTED}\n${text}`);
    }
  }

  private async post(to: Address, text: string, approvalId?: string): Promise<void> {
    const { channel = '', thread } = to;
    try {
      await this.web.chat.postMessage({
        channel,
        thread_ts: thread,
        text,
        ...AS_TEXT,
        ...(approvalId && { blocks: blocksOf(text, approvalId) }),
      });
    } catch (error) {
      if (error instanceof WebAPIPlatformError && PERMANENT.test(error.data.error))
        throw new Undeliverable(error.data.error);
      rethrow(error);
    }
  }

  private async connect(
    socket: SocketModeClient,
    inbox: Inbox,
    signal: AbortSignal,
    fail: (error: unknown) => void,
  ): Promise<void> {
    const { user_id: botId = '' } = await this.web.auth.test();
    if (signal.aborted) return;
    const started = atMost(SEND_TIMEOUT_MS, socket.start()).then((isGreeted) => {
      if (!isGreeted) throw new Error('Slack did not say hello.');
      inbox.connected();
    });
    // History is read once the socket is open, so that no message falls between the two.
    const history = new SlackHistory(this.web, botId, this.log, signal);
    const catchUps = started.then(() => history.catchUp(inbox));
    const take = async (type: string, message: Inbound): Promise<void> => {
      // A message must not overtake missed ones. Commands and buttons may, so that /stop always works.
      if (type === 'events_api' && message.place.kind === 'direct')
        await (await catchUps).get(message.sender.id);
      signal.throwIfAborted();
      await inbox.take(message);
    };
    socket.on('slack_event', ({ type, body, ack }: Envelope) => {
      const message = inboundOf(type, body, botId);
      if (message?.responseUrl) this.responseUrls.remember(message.replyTo, message.responseUrl);
      // A message is acknowledged only once it is stored. If that is slow or fails, Slack sends it again.
      (message ? take(type, message) : Promise.resolve()).then(() => ack()).catch(fail);
    });
    await Promise.all((await catchUps).values());
  }
}

function escaped(text: string): string {
  return text.replace(/[&<>]/g, (mark) => ESCAPES[mark] ?? mark);
}

function blocksOf(text: string, approvalId: string): KnownBlock[] {
  return [
    { type: 'section', text: { type: 'plain_text', text, emoji: false } },
    {
      type: 'actions',
      elements: buttonsFor(approvalId).map(({ label, command }) => ({
        type: 'button',
        action_id: label,
        text: { type: 'plain_text', text: label },
        value: command,
      })),
    },
  ];
}

function rethrow(error: unknown): never {
  throw throttledOr(error);
}
