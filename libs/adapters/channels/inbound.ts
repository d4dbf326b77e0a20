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

/** A quote is text that a message shows, and that its sender did not type into it. */
export interface Quote {
  readonly kind: 'reply' | 'forward' | 'preview';
  readonly by: 'sender' | 'assistant' | 'other';
  /** Anybody may choose this name, so it is no proof of who wrote the text. */
  readonly author?: string;
  readonly text: string;
}

export interface InboundFile {
  readonly name: string;
  readonly mediaType?: string;
  /** The service has announced this size. */
  readonly bytes?: number;
  /** This is called only for a paired sender. It is tried again unless it fails with `Unreadable`. */
  open(): Promise<AsyncIterable<Uint8Array> | Iterable<Uint8Array>>;
}

/** The message is shown to the sender and stored, so it quotes nothing that was sent. */
export class Unreadable extends Error {}

export interface Contents {
  readonly text: string;
  readonly quotes?: readonly Quote[];
  readonly files?: readonly InboundFile[];
  /** Each of our own sentences here tells the agent of something that the channel could not read. */
  readonly unread?: readonly string[];
}

export function joined(all: readonly Contents[]): Required<Contents> {
  return {
    text: all.flatMap(({ text }) => text || []).join('\n'),
    quotes: all.flatMap(({ quotes = [] }) => quotes),
    files: all.flatMap(({ files = [] }) => files),
    unread: all.flatMap(({ unread = [] }) => unread),
  };
}

export function isEmpty({ text, quotes = [], files = [], unread = [] }: Contents): boolean {
  return text.trim() === '' && quotes.length + files.length + unread.length === 0;
}

/** A message from somebody whom the channel has identified. A pressed button is the command that it stands for. */
export interface Inbound extends Routing, Contents {
  /** The key stays the same when the channel repeats the message, and when the sender edits it. */
  readonly key: string;
  /** The time is by the service's clock, which the sender cannot set. Some services do not report it. */
  readonly sentAt?: Date;
  /** The sender has edited the message. Each edit has a key of its own. */
  readonly edit?: { readonly key: string; readonly at: Date };
  /**
   * Whether the channel found the message by searching a history, opened mail or junk. Such a
   * message may be of any age, and an unpaired sender gets no answer to it.
   */
  readonly isRecovered?: boolean;
  /** Whether the channel can repeat it at any later time, as when a mail is put back in the inbox. */
  readonly mayRepeatLate?: boolean;
  /** This is the text without the quotes, signature and footer that a mail program adds. */
  readonly typedText?: string;
  /** This tells a paired sender what the channel could not read. */
  readonly notice?: string;
  /** Whether `text` itself holds somebody else's words, for which the sender does not vouch. */
  readonly isForwarded?: boolean;
  /** The message replies to the one of ours for which `send` returned this reference. */
  readonly repliesTo?: string;
  readonly approvalId?: string;
}
