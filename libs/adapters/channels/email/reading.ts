import type { Email, Mailbox } from 'postal-mime';
import type { Drop } from '../channel';
import type { Inbound } from '../inbound';
import { authenticationProblem, type Receiver } from './authentication';
import { bodyOf } from './body';
import { mentionOf, originalOf, withoutCopy } from './copies';
import { approvalIn, type MessageIds } from './message-ids';
import { holdsEarlierMail, typedTextOf } from './quotes';

/** These patterns are stricter than the standard, so that neither value can inject anything into our headers. */
const ADDRESS = /^[\w.+'=-]{1,64}@([a-z\d.-]{1,255})$/;
const MESSAGE_ID = /<[!-;=?-~]{1,250}>/g;

/** The prefixes that mail programs give a forwarded mail, in the common languages. */
const FORWARD_SUBJECT = /^\s*(fwd?|wg|tr|rv|enc|i|doorst|转发|轉寄|転送) ?[:：]/i;

/** Anybody can send a mail, and the time to parse a From header grows faster than its length. */
const MAX_FROM_LENGTH = 1000;

/** Anybody can send a mail, so a longer text is not searched for earlier mail, and is untrusted. */
const MAX_SEARCHED_LENGTH = 200_000;
const MAX_SEARCHED_LINES = 10_000;

/**
 * `fallbackKey` stands in for a missing Message-ID. `parent` is the mail in our mailbox to which
 * this one replies, as when a sender follows up on their own mail.
 */
export function inboundOf(
  mail: Email,
  fallbackKey: string,
  receiver: Receiver,
  messageIds: MessageIds,
  parent?: Email,
): Inbound | Drop {
  const from = verifiedAuthorOf(mail, receiver);
  if (typeof from !== 'string') return from;

  const [id] = idsIn(mail.messageId);
  const parentId = parentIdOf(mail);
  const references = idsIn(mail.references);
  const root = references[0] ?? parentId ?? id;
  // If a provider has replaced our Message-ID, ours is the second to last reference.
  const answered = [...new Set([parentId ?? [], references.slice(-2).reverse()].flat())];
  const { text: whole, refusal } = bodyOf(mail);
  const isSearched = isSearchable(whole);
  const namesUs = mentionOf(receiver.address, recipientOf(mail, receiver.address)?.name);
  const withoutOurs = (text: string): string =>
    answered
      .flatMap((it) => messageIds.originalOf(it) ?? [])
      .reduce((rest, original) => withoutCopy(rest, original, namesUs), text);
  const text = isSearched ? withoutOurs(whole) : whole;
  // The agent may never have seen the sender's earlier mail, so its copy stays in the text.
  const isFollowUp =
    isSearched && parent && isOwnWords(inboundOf(parent, fallbackKey, receiver, messageIds), from);
  const unverified = isFollowUp ? withoutOurs(withoutCopyOf(parent, whole)) : text;
  const { subject = '' } = mail;
  return {
    key: `${from} ${id ?? fallbackKey}`,
    sender: { id: from, name: mail.from?.name === '' ? null : (mail.from?.name ?? null) },
    place: { kind: 'direct', topic: root ?? fallbackKey },
    text: root === id && !refusal ? withSubject(subject, text) : text,
    notice: refusal,
    typedText: isSearched ? typedTextOf(text) : text,
    // Earlier mail that is still there may hold anybody's words, even in a reply to our own.
    isForwarded:
      !isSearched || FORWARD_SUBJECT.test(subject) || holdsEarlierMail(unverified, root !== id),
    repliesTo: answered.map((it) => messageIds.keyIn(it)).find(Boolean),
    approvalId: approvalIn(answered),
    // Replies go to the author whom DMARC confirms, and never to a Reply-To address.
    replyTo: { to: from, ...(id && { inReplyTo: id }), ...(root && { root }) },
    home: { to: from },
  };
}

export function parentIdOf(mail: Email): string | undefined {
  return idsIn(mail.inReplyTo)[0];
}

function verifiedAuthorOf(mail: Email, receiver: Receiver): string | Drop {
  const from = mail.from?.address?.toLowerCase() ?? '';
  const domain = ADDRESS.exec(from)?.[1];
  if (!domain) return { reason: 'Its From has no plain address.' };
  const reason =
    reasonToDrop(mail, from, receiver.address) ??
    authenticationProblem(mail.headers, domain, receiver);
  return reason ? { reason, sender: from } : from;
}

function isSearchable(text: string): boolean {
  return text.length <= MAX_SEARCHED_LENGTH && text.split('\n').length <= MAX_SEARCHED_LINES;
}

function isOwnWords(earlier: Inbound | Drop, from: string): boolean {
  return !('reason' in earlier) && earlier.sender.id === from && !earlier.isForwarded;
}

/** A mail that holds nothing but the copy sends the earlier mail again, so it stays whole. */
function withoutCopyOf(earlier: Email, text: string): string {
  const namesAuthor = mentionOf(earlier.from?.address ?? '', earlier.from?.name);
  const rest = withoutCopy(text, originalOf(bodyOf(earlier).text), namesAuthor);
  return rest === '' ? text : rest;
}

function reasonToDrop(mail: Email, from: string, ownAddress: string): string | undefined {
  if (from === ownAddress) return "It is from the assistant's own address.";
  if (!hasOneAuthor(mail)) return 'Its From does not name exactly one author.';
  if (isAutomatic(mail, from)) return 'It is automatic: an auto-reply, a bounce, or from a list.';
  // A genuine mail to somebody else passes DMARC too, if that somebody sends it on.
  return recipientOf(mail, ownAddress)
    ? undefined
    : 'Its To and Cc do not name surfaces.email.address.';
}

/** The subject of a first mail is part of what it says, unless the body is a command. */
function withSubject(subject: string, body: string): string {
  return /^\/[a-z]+(?!\S)/i.test(body) ? body : `${subject}\n\n${body}`.trim();
}

function hasOneAuthor({ headers }: Email): boolean {
  const [from, another] = headers.filter(({ key }) => key === 'from');
  if (!from || another || from.value.length > MAX_FROM_LENGTH) return false;
  return from.value.replace(/"(\\.|[^"\\])*"/g, '').split('@').length === 2;
}

function recipientOf({ to = [], cc = [] }: Email, address: string): Mailbox | undefined {
  return [...to, ...cc]
    .flatMap((it) => it.group ?? it)
    .find((it) => it.address.toLowerCase() === address);
}

/** Recognises the marks of RFC 3834, and those that lists, bounces and older responders use instead. */
function isAutomatic({ headers }: Email, from: string): boolean {
  return (
    /^(mailer-daemon|postmaster|(do-?)?not?[-_.]?reply)@/.test(from) ||
    headers.some(
      ({ key, value }) =>
        /^(list-|x-autoreply$|x-autorespond$|x-failed-recipients$)/.test(key) ||
        (key === 'auto-submitted' && !/^no\b/i.test(value)) ||
        (key === 'precedence' && /^(bulk|list|junk|auto_reply)/i.test(value)) ||
        (key === 'return-path' && /^<\s*>$/.test(value)) ||
        (key === 'content-type' && /^multipart\/report/i.test(value)),
    )
  );
}

function idsIn(header: string | undefined): string[] {
  return header?.match(MESSAGE_ID) ?? [];
}
