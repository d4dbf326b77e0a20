// The texts that a surface sends by itself, as opposed to the agent's.
import {
  MAX_BODY_BYTES,
  printable,
  shortened,
  sizeOf,
  type Failure,
  type Mode,
  type Proposal,
} from '#libs/contracts';
import type { Run } from '#libs/engine';
import { digestOf } from '#libs/platform/json';
import type { SessionLine } from './ports';

const MAX_ARGUMENTS_LENGTH = 12_000;

export const HELP = `Write to me as you would to a person, also while I am working, and send pictures or files. Reply to a message of mine to carry on from it.

/new – begin a new conversation
/stop – stop what I am doing
/retry – answer your last message again
/edit – replace your last message with the text that follows
/skip – stop waiting for a device, and go on without it
/status – say what I am doing
/approve, /deny – decide an approval; a reason may follow its code
/sessions – list your latest conversations
/search – find a conversation by the words that follow
/join – carry on one of them here, by its number or id
/title – rename this conversation
/archive – put this conversation away
/mode – show or change what I ask you about
/refresh – take in a device that has attached since we began
/help – show this`;

export const MODE_MEANINGS: Record<Mode, string> = {
  ask: 'I ask before doing anything except reading',
  auto: 'I ask before running a command or reaching a network',
  bypass: 'I ask only where I always must, as before making a schedule',
};

/** Others may read these, so they say nothing of the provider's own words. */
const FAILURES: Partial<Record<string, string>> = {
  'model.rate_limited': "The model's provider has a rate limit.",
  'model.timeout': 'The model took too long.',
  'model.refused': 'The model refused to answer.',
  'model.cut_off': "The model's answer was cut off.",
  'model.context_exceeded': 'The conversation is too long for the model.',
  'run.budget_exceeded': 'The budget is used up.',
  'run.step_limit': 'It took too many steps.',
  'run.tool_call_limit': 'It took too many calls.',
};

const WAITING_FOR_DEVICE =
  'I am waiting for a device to come online. Write /skip to go on without it.';

export const NOT_PAIRED =
  'I answer only those who are paired with me. If you have a code, write /pair and the code.';
export const LOCKED_OUT = 'That was the last try. Pairing is locked for an hour.';
export const TOO_FAST = 'You are writing too fast, so I have dropped that message. Wait a minute.';
export const NO_CONVERSATION = 'There is no conversation here yet. Your next message begins one.';
export const ONLY_COMMAND =
  'That message begins with a command, so I have read only its first line.';
export const TOO_LONG = `That message is over my limit of ${sizeOf(MAX_BODY_BYTES)}, so I have not taken it.`;
export const BUSY = 'I am still busy. Try that again when I am done, or write /stop first.';
export const OUTDATED =
  'One of your messages reached me late, and is older than what I have just asked you. I have not taken it, so send it again if it still holds.';
export const BROKEN = "Something went wrong with that message. The server's log has it.";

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

/** A message does not end these waits, and would otherwise seem to be ignored. */
export function describeUnread({ suspension }: Run): string | undefined {
  if (suspension?.kind === 'APPROVAL') return 'I will read that once the approval is decided.';
  if (suspension?.kind !== 'HAND_OFF') return undefined;
  return 'I will read that once the device is back. Write /skip to go on without it.';
}

export function describeFailure({ code, detail }: Failure, isPrivate: boolean): string {
  const general = code.startsWith('model.') ? 'The model did not answer.' : 'The run broke off.';
  const why = isPrivate ? printable(detail) : (FAILURES[code] ?? general);
  return `That failed (${code}). ${why}\n\nWrite /retry to try again.`;
}

export function describeSessions(
  ids: readonly string[],
  sessions: readonly SessionLine[],
  excerpts: ReadonlyMap<string, string>,
): string {
  const lines = ids.map((id, n) => {
    const session = sessions.find((it) => it.id === id);
    const title = session ? oneLine(session.title ?? '(empty)') : '(deleted)';
    return [`${n + 1}. ${title}`, excerpts.get(id) ?? [], id].flat().join('\n    ');
  });
  return `${lines.join('\n')}\n\nWrite /join and a number.`;
}

export function oneLine(text: string, length = 80): string {
  return shortened(printable(text).replace(/\s+/g, ' '), length);
}
