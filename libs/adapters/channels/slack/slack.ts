import { SocketModeClient } from '@slack/socket-mode';
import { LogLevel, WebClient, type Logger, type WebClientOptions } from '@slack/web-api';
import { KeyedMutex, abortScope, atMost, untilAborted } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import { SEND_TIMEOUT_MS, type Channel, type Inbox } from '../channel';
import type { Address } from '../inbound';
import { spansOf } from '../markdown';
import { piecesOf, type OutboundFile, type Part, type Passage, type Piece } from '../outbound';
import { splitSpans } from '../spans';
import { escaped } from './blocks';
import { inboundOf, type SlackInbound } from './envelopes';
import { throttledOr } from './errors';
import { downloadsFrom } from './files';
import { SlackHistory } from './history';
import { SlackSender } from './sending';
import { SlackThreads } from './threads';

/** This is the most that one of Slack's blocks holds. */
const MAX_LENGTH = 3000;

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
  private readonly sender: SlackSender;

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
    this.sender = new SlackSender(this.web, this.options);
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

  split(passages: readonly Passage[], files: readonly OutboundFile[]): Piece[] {
    const sizeOf = (piece: string): number => escaped(piece).length;
    return piecesOf(splitSpans(spansOf(passages), MAX_LENGTH, sizeOf), files);
  }

  send(to: Address, part: Part): Promise<string | undefined> {
    return this.sender.send(to, part);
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
    const bot = { id: botId, download: downloadsFrom(this.web) };
    const threads = new SlackThreads(this.web, botId, bot.download);
    // History is read once the socket is open, so that no message falls between the two.
    const history = new SlackHistory(this.web, bot, this.log, signal);
    const catchUps = started.then(() => history.catchUp(inbox, threads));
    const senders = new KeyedMutex();
    const takeInOrder = async (message: SlackInbound): Promise<void> => {
      if (message.place.kind === 'direct') await (await catchUps).get(message.sender.id);
      const readsThread = message.replyTo.thread && (await inbox.isPaired(message.sender.id));
      const whole = readsThread ? await threads.withThread(message) : message;
      signal.throwIfAborted();
      await inbox.take(whole);
    };
    const take = async (message: SlackInbound | undefined): Promise<void> => {
      signal.throwIfAborted();
      if (message?.responseUrl)
        this.sender.responseUrls.remember(message.replyTo, message.responseUrl);
      // A message must not overtake earlier or missed ones. Commands and buttons may, so that /stop always works.
      if (message?.ts)
        await senders.run(`${message.sender.id} ${message.replyTo.channel ?? ''}`, () =>
          takeInOrder(message),
        );
      else if (message) await inbox.take(message);
    };
    socket.on('slack_event', ({ type, body, ack }: Envelope) => {
      // A message is acknowledged only once it is stored. If that is slow or fails, Slack sends it again.
      take(inboundOf(type, body, bot))
        .then(() => ack())
        .catch(fail);
    });
    await Promise.all((await catchUps).values());
  }
}

function rethrow(error: unknown): never {
  throw throttledOr(error);
}
