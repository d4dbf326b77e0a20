import type { Inbound } from '#libs/adapters/channels';
import { shortened } from '#libs/contracts';
import type { Caller, Grant } from '#libs/identity';
import type { SentMessage } from './chat';
import type { Destination } from './events';
import { ONLY_COMMAND } from './reply-texts';
import type { Surface } from './surface';

export const RUN_CONTROLS = ['stop', 'skip', 'approve', 'deny'] as const;
const COMMANDS = [
  ...RUN_CONTROLS,
  ...(['pair', 'help', 'new', 'status', 'sessions', 'search', 'join'] as const),
  ...(['retry', 'edit', 'title', 'archive', 'mode', 'refresh'] as const),
] as const;

interface ChatCommand {
  readonly name: (typeof COMMANDS)[number];
  /** The rest of the command's line. Later lines are ignored, because a mail may have a signature there. */
  readonly argument: string;
}

/** A message from any sender. Its `key` is a digest of the channel's key. */
export interface ReceivedMessage extends Inbound {
  readonly surface: Surface;
  readonly senderId: string;
  readonly chatId: string;
  readonly command: ChatCommand | undefined;
  /** When the message was sent, if it was recovered. It cannot be an answer to anything that happened later. */
  readonly recoveredFrom: Date | undefined;
  /** The message is an edit of the one that was handled under this key. */
  readonly editOf?: string;
}

export interface PairedMessage extends ReceivedMessage {
  readonly grant: Grant;
  readonly isGuest: boolean;
  readonly to: Destination;
  /** This is set if the chat still knows the message of ours to which this one replies. */
  readonly repliedTo?: SentMessage;
}

export interface Rejection {
  /** The reason is written to the server's log. */
  readonly reason: string;
  readonly notice?: string;
}

export function callerOf({ grant, key }: PairedMessage): Caller {
  return { ...grant, requestId: key };
}

/** Text that is not a known command goes to the agent, even if it begins with a slash. */
export function commandIn(text: string): ChatCommand | undefined {
  const [, word = '', rest = ''] = /^\s*\/([a-z]+)(?!\S)(.*)/i.exec(text) ?? [];
  const argument = rest.trim();
  // Telegram sends /start when a chat is opened, with the code if its link held one.
  if (word === 'start') return { name: argument ? 'pair' : 'help', argument };
  if (word.toLowerCase() === 'rename') return { name: 'title', argument };
  const name = COMMANDS.find((it) => it === word.toLowerCase());
  return name && { name, argument };
}

export function noticesFor(received: ReceivedMessage): string[] {
  const { command, text, typedText = text, notice, files = [], quotes = [] } = received;
  const hasMore =
    typedText.trim().includes('\n') ||
    quotes.some(({ kind }) => kind === 'forward') ||
    (files.length > 0 && quotes.length === 0);
  const isLeftOut = hasMore && command !== undefined && command.name !== 'edit';
  return [notice ?? [], isLeftOut ? ONLY_COMMAND : []].flat();
}

/**
 * Parses what follows /approve or /deny: the approval's id or code, and then a reason. Both are
 * optional. A code with a character too few or too many is still taken for a code, and not for a reason.
 */
export function decisionIn(argument: string): { name: string | undefined; reason: string | null } {
  const [, name, reason = ''] =
    /^(?:(apr_\w+|\d[\da-f]{4,6})[.,:]?(?!\S))?\s*(.*)/i.exec(argument) ?? [];
  return { name, reason: reason === '' ? null : shortened(reason, 4000) };
}
