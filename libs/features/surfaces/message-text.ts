// Puts all that a message shows into one text for the agent.
import type { Contents, Quote } from '#libs/adapters/channels';
import { MAX_BODY_BYTES, TooLarge, shortened } from '#libs/contracts';
import { jsonBytes } from '#libs/platform/json';
import { TOO_LONG, oneLine } from './reply-texts';

/** The agent already has what it wrote in this conversation, so a quote need only point to that. */
const POINTER_LENGTH = 300;

const INTRODUCTIONS: Record<Quote['kind'], string> = {
  reply: 'In reply to',
  forward: 'Forwarded from',
  preview: 'Shown with the message, by',
};

/** Every line of a quote is marked, so that none can pass for the sender's own. */
export function textFor({ text, quotes = [], unread = [] }: Contents): string {
  const quoted = (isReply: boolean): string[] =>
    quotes.filter(({ kind }) => (kind === 'reply') === isReply).map(quotation);
  const notes = [...new Set(unread)].map((it) => `[About this message: ${it}]`);
  return [...quoted(true), text, ...quoted(false), ...notes].filter(Boolean).join('\n\n');
}

export function asPointer(quote: Quote): Quote {
  return { ...quote, text: shortened(quote.text, POINTER_LENGTH) };
}

export function assertFits(contents: Contents): void {
  if (jsonBytes(textFor(contents)) > MAX_BODY_BYTES) throw new TooLarge(TOO_LONG);
}

function quotation({ kind, by, author, text }: Quote): string {
  const other = author ? JSON.stringify(oneLine(author)) : 'somebody else';
  const who = { sender: "the sender's own message", assistant: 'your message', other }[by];
  const lines = text.trim() === '' ? [] : text.split(/\r\n|[\n\r\u2028\u2029]/);
  return [`[${INTRODUCTIONS[kind]} ${who}]`, ...lines.map((line) => `> ${line}`)].join('\n');
}
