// The texts that a surface sends by itself, as opposed to the agent's.
import { MAX_BODY_BYTES, printable, shortened, sizeOf, type Proposal } from '#libs/contracts';
import type { Run } from '#libs/engine';
import { digestOf } from '#libs/platform/json';
import type { Content } from './events';
import type { SessionLine } from './ports';

const MAX_ARGUMENTS_LENGTH = 12_000;

export const HELP = `Write to me as you would to a person. A plain reply also answers a question of mine.

/new – begin a new conversation
/stop – stop what I am doing
/skip – stop waiting for a device, and go on without it
/status – say what I am doing
/approve, /deny – decide an approval; a reason may follow /deny
/sessions – list your latest conversations
/join – carry on one of them here, by its number or id
/help – show this`;

const WAITING_FOR_DEVICE =
  'I am waiting for a device to come online. Write /skip to go on without it.';

export const NOT_PAIRED =
  'I answer only those who are paired with me. If you have a code, write /pair and the code.';
export const LOCKED_OUT = 'That was the last try. Pairing is locked for an hour.';
export const TOO_FAST = 'You are writing too fast, so I have dropped that message. Wait a minute.';
export const NO_MEDIA = 'I can take only text, and not pictures, recordings or files.';
export const ONLY_COMMAND =
  'That message begins with a command, so I have read only its first line.';
export const TOO_LONG = `That message is over my limit of ${sizeOf(MAX_BODY_BYTES)}, so I have not taken it.`;
export const BUSY =
  'I am still busy with the last message, and have not taken this one. Send it again when I am done, or write /stop.';
export const OUTDATED =
  'One of your messages reached me late, and is older than what I have just asked you. I have not taken it, so send it again if it still holds.';
export const BROKEN = "Something went wrong with that message. The server's log has it.";

export function say(text: string): Content {
  return { kind: 'words', text };
}

export function welcome(isGuest: boolean): string {
  return `You are paired${isGuest ? ' as a guest' : ''}. Write to me, or see /help.`;
}

/** The code is short enough to type. It begins with a digit, so that no word of a reason is mistaken for it. */
export function shortCodeOf(approvalId: string): string {
  const digest = digestOf(approvalId);
  return `${parseInt(digest.slice(0, 2), 16) % 10}${digest.slice(2, 7)}`;
}

export function describeApproval(
  approvalId: string,
  { tool, arguments: args, deviceAsleep }: Proposal & { readonly deviceAsleep?: true },
  { isForGuest, mayDecide, effect }: { isForGuest: boolean; mayDecide: boolean; effect?: string },
): string {
  const json = printable(JSON.stringify(args, null, 2));
  const rest = json.length - MAX_ARGUMENTS_LENGTH;
  const cut = `${rest} more characters are NOT shown. Read them on another device before you approve.`;
  const asleep = deviceAsleep ? 'Its device is asleep, so it cannot run before that is back. ' : '';
  const code = shortCodeOf(approvalId);
  const how = mayDecide
    ? `Write /approve ${code} or /deny ${code}.`
    : 'Decide it on a device that may approve calls.';
  const title = `Approval needed${isForGuest ? ' for a guest' : ''}: ${tool}`;
  const call = `${title}\n${shortened(json, MAX_ARGUMENTS_LENGTH)}`;
  return [call, rest > 0 && cut, effect, asleep + how].filter(Boolean).join('\n\n');
}

export function describeRun(run: Run | null): string {
  if (!run) return 'I am idle.';
  if (run.suspension?.kind === 'APPROVAL') return 'I am waiting for an approval.';
  if (run.suspension?.kind === 'USER') return 'I am waiting for the answer to my question.';
  return run.suspension?.kind === 'HAND_OFF' ? WAITING_FOR_DEVICE : 'I am working.';
}

export function describeSessions(ids: readonly string[], sessions: readonly SessionLine[]): string {
  const lines = ids.map((id, n) => {
    const session = sessions.find((it) => it.id === id);
    const title = session ? oneLine(session.title ?? '(empty)') : '(deleted)';
    return `${n + 1}. ${title}\n    ${id}`;
  });
  return `${lines.join('\n')}\n\nWrite /join and a number.`;
}

export function oneLine(text: string, length = 80): string {
  return shortened(printable(text).replace(/\s+/g, ' '), length);
}
