import { backoff } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import type { ChannelSettings, DataFolder, DeploymentKey, SurfaceConfig } from '#libs/settings';
import type { Address, Inbound } from './inbound';
import type { OutboundFile, Part, Passage, Piece } from './outbound';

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
  /** A channel asks this before it does costly work to read a message. */
  isPaired(senderId: string): Promise<boolean>;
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
  /** Formats a text and cuts it to the channel's size, in the same way every time. */
  split(passages: readonly Passage[], files: readonly OutboundFile[]): Piece[];
  /**
   * Returns the reference by which a reply will name the message, if there is one. This ends within
   * a bounded time. Every failure except `Undeliverable` is retried.
   */
  send(to: Address, part: Part): Promise<string | undefined>;
}

export interface ChannelDeclaration<
  Config extends SurfaceConfig = SurfaceConfig,
> extends ChannelSettings<Config> {
  /** This tells people how to write a command, if a leading slash does not work as it is. */
  readonly commandHint?: string;
  /** Imports the adapter, so that its client library is loaded only on a node that serves it. */
  open(config: Config, context: ChannelContext): Promise<Channel>;
}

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
export const TRANSFER_TIMEOUT_MS = 180_000;
