import type { Inbound } from '#libs/adapters/channels';
import { shortened } from '#libs/contracts';
import type { Caller, Grant } from '#libs/identity';
import type { Destination } from './events';
import { NO_MEDIA, ONLY_COMMAND } from './reply-texts';
import type { Surface } from './surface';

export const RUN_CONTROLS = ['stop', 'skip', 'approve', 'deny'] as const;
const COMMANDS = [...RUN_CONTROLS, 'pair', 'help', 'new', 'status', 'sessions', 'join'] as const;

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
}

export interface PairedMessage extends ReceivedMessage {
  readonly grant: Grant;
  readonly isGuest: boolean;
  readonly to: Destination;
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
  const name = COMMANDS.find((it) => it === word.toLowerCase());
  return name && { name, argument };
}

export function noticesFor({ text, typedText = text, notice, hasMedia }: Inbound): string[] {
  const goesOn = commandIn(text) !== undefined && typedText.trim().includes('\n');
  return [notice ?? [], hasMedia ? NO_MEDIA : [], goesOn ? ONLY_COMMAND : []].flat();
}

/** Parses what follows /approve or /deny: the approval's id or code, and then a reason. Both are optional. */
export function decisionIn(argument: string): { name: string | undefined; reason: string | null } {
  const [, name, reason = ''] = /^(?:(apr_\w+|\d[\da-f]{5})(?!\S))?\s*(.*)/i.exec(argument) ?? [];
  return { name, reason: reason === '' ? null : shortened(reason, 4000) };
}
