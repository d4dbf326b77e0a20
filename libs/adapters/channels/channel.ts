import { backoff } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import type { ChannelSettings, DataFolder, DeploymentKey, SurfaceConfig } from '#libs/settings';

/** Where a message goes, in the channel's own terms. It is stored, so it holds nothing that was said. */
export type Address = Readonly<Record<string, string>>;

export type Place =
  /** `topic` is for a channel in which one person keeps several private conversations. */
  | { readonly kind: 'direct'; readonly topic?: string }
  | { readonly kind: 'group' | 'thread'; readonly id: string };

export function roomOf(group: string, thread: string | undefined): Place {
  return thread ? { kind: 'thread', id: `${group} ${thread}` } : { kind: 'group', id: group };
}

export interface Routing {
  readonly sender: { readonly id: string; readonly name: string | null };
  readonly place: Place;
  readonly replyTo: Address;
  /** Private messages to the sender go here. */
  readonly home: Address;
}

/** A message from somebody whom the channel has identified. A pressed button is the command that it stands for. */
export interface Inbound extends Routing {
  /** The key stays the same when the channel repeats the message. */
  readonly key: string;
  /** The time is by the service's clock, which the sender cannot set. Some services do not report it. */
  readonly sentAt?: Date;
  /**
   * Whether the channel found the message by searching a history, opened mail or junk. Such a
   * message may be of any age, and an unpaired sender gets no answer to it.
   */
  readonly isRecovered?: boolean;
  /** Whether the channel can repeat it at any later time, as when a mail is put back in the inbox. */
  readonly mayRepeatLate?: boolean;
  readonly text: string;
  /** This is the text without the quotes, signature and footer that a mail program adds. */
  readonly typedText?: string;
  /** This tells a paired sender what the channel could not read. */
  readonly notice?: string;
  /** Whether the message has a picture, a recording or a file. */
  readonly hasMedia?: boolean;
  /** Whether it holds somebody else's words, for which the sender does not vouch. */
  readonly isForwarded?: boolean;
  readonly approvalId?: string;
}

/** One outgoing message. The channel shows its text as it is, with no markup. */
export interface Part {
  /** The key consists of letters and digits, and is the same in every attempt. */
  readonly key: string;
  readonly text: string;
  readonly approvalId?: string;
}

/** A message that is not acted on. It is logged, so it holds nothing of the message's text. */
export interface Drop {
  /** We write the reason ourselves, so it quotes nothing from the message. */
  readonly reason: string;
  /** The message claims this sender, which may be forged. */
  readonly sender?: string;
  readonly uid?: number;
  readonly folder?: string;
}

export interface DirectChat {
  readonly senderId: string;
  readonly pairedAt: Date;
  /** The addresses to which the chat's replies went, with the latest last. */
  readonly addresses: readonly Address[];
  hasHandled(key: string): boolean;
  /** Whether the log records a reply that was sent at about that time. */
  knowsReplyAt(time: Date): boolean;
  /** Waits while the chat's run is working, and then takes the message unless the signal aborts. */
  takeMissed(message: Inbound, signal: AbortSignal): Promise<void>;
}

export interface Inbox {
  /** The surface was created at this time, so older messages were not meant for it. */
  readonly since: Date;
  /** The channel calls this at least once, when messages can arrive. */
  connected(): void;
  /** Confirm a message to the channel only once this has resolved. */
  take(message: Inbound): Promise<void>;
  /** A channel uses this if its service stops repeating a message, but keeps a history. */
  directChats(): Promise<DirectChat[]>;
  dropped(drop: Drop): void;
}

export interface ChannelContext {
  readonly log: Log;
  readonly dataFolder: DataFolder;
  readonly key: DeploymentKey;
}

/** The port that makes a chat service a surface. Its errors must not quote a credential. */
export interface Channel {
  /** Serves one connection. It resolves when the signal aborts, and rejects when it is lost. */
  listen(inbox: Inbox, signal: AbortSignal): Promise<void>;
  /** Cuts a text to the channel's size, in the same way every time. */
  split(text: string): string[];
  /** This ends within a bounded time. Every failure except `Undeliverable` is retried. */
  send(to: Address, part: Part): Promise<void>;
}

export interface ChannelDeclaration<
  Config extends SurfaceConfig = SurfaceConfig,
> extends ChannelSettings<Config> {
  /** Imports the adapter, so that its client library is loaded only on a node that serves it. */
  open(config: Config, context: ChannelContext): Promise<Channel>;
}

/** Trying again would not help, as when the user has blocked the bot. */
export class Undeliverable extends Error {}

export class Throttled extends Error {
  constructor(readonly retryAfterSeconds: number) {
    super(`The service asks for a pause of ${retryAfterSeconds} s.`);
  }
}

export function delayAfter(error: unknown, attempt: number, firstMs: number): number {
  return error instanceof Throttled
    ? error.retryAfterSeconds * 1000
    : backoff(attempt, firstMs, 60_000);
}

export const SEND_TIMEOUT_MS = 20_000;
