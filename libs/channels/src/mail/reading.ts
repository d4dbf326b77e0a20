import { convert } from 'html-to-text';
import type { Email } from 'postal-mime';
import type { MailConfig } from '#libs/settings';
import type { Inbound } from '../channel';
import { passesDmarc } from './authentication';
import { withoutHistory } from './quotes';

/** Narrower than the standard's, so that neither can carry anything into a header of ours. */
const ADDRESS = /^[\w.+'=-]{1,64}@([a-z\d.-]{1,255})$/;
const MESSAGE_ID = /<[!-;=?-~]{1,250}>/g;

/** Anybody can send a mail, and reading either takes longer than in proportion to its length. */
const MAX_HTML_LENGTH = 200_000;
const MAX_FROM_LENGTH = 1000;

/** Names the approval that a mail asks for, so that a reply to it says which one it means. */
export function messageIdOf(
  key: string,
  approvalId: string | undefined,
  ownAddress: string,
): string {
  return `<${key}${approvalId ? `.${approvalId}` : ''}@${ownAddress.split('@')[1] ?? ''}>`;
}

/** Undefined for a mail that must get no answer. `fallbackKey` stands in for a missing Message-ID. */
export function inboundOf(
  mail: Email,
  fallbackKey: string,
  { address, authservId }: Pick<MailConfig, 'address' | 'authservId'>,
): Inbound | undefined {
  const from = mail.from?.address?.toLowerCase() ?? '';
  const domain = ADDRESS.exec(from)?.[1];
  if (!domain || from === address || !hasOneAuthor(mail) || isAutomatic(mail, from))
    return undefined;
  // A genuine mail to somebody else passes DMARC too, if that somebody sends it on.
  if (!passesDmarc(mail.headers, authservId, domain) || !isTo(address, mail)) return undefined;

  const [id] = idsIn(mail.messageId);
  const [parent] = idsIn(mail.inReplyTo);
  const root = idsIn(mail.references)[0] ?? parent ?? id;
  return {
    key: `${from} ${id ?? fallbackKey}`,
    sender: { id: from, name: mail.from?.name === '' ? null : (mail.from?.name ?? null) },
    place: { kind: 'direct', topic: root ?? fallbackKey },
    text: textOf(mail, root === id),
    hasMedia: mail.attachments.some(
      ({ related, mimeType }) => !related && !mimeType.endsWith('signature'),
    ),
    approvalId: /\.(apr_\w+)@/.exec(parent ?? '')?.[1],
    // To the author whom DMARC vouches for, and never to a Reply-To.
    replyTo: { to: from, ...(id && { inReplyTo: id }), ...(root && { root }) },
    home: { to: from },
  };
}

/** The subject of a first mail is part of what it says, unless the body is a command. */
function textOf({ subject = '', text, html = '' }: Email, isFirst: boolean): string {
  const body = withoutHistory(text ?? plainOf(html));
  return isFirst && !body.startsWith('/') ? `${subject}\n\n${body}`.trim() : body;
}

function plainOf(html: string): string {
  const cut =
    html.length > MAX_HTML_LENGTH ? `${html.slice(0, MAX_HTML_LENGTH)}<p>[cut]</p>` : html;
  return convert(cut, {
    wordwrap: false,
    limits: { maxDepth: 100 },
    selectors: [{ selector: 'img', format: 'skip' }],
  });
}

function hasOneAuthor({ headers }: Email): boolean {
  const [from, another] = headers.filter(({ key }) => key === 'from');
  if (!from || another || from.value.length > MAX_FROM_LENGTH) return false;
  return from.value.replace(/"(\\.|[^"\\])*"/g, '').split('@').length === 2;
}

function isTo(address: string, { to = [], cc = [] }: Email): boolean {
  return [...to, ...cc]
    .flatMap((it) => it.group ?? it)
    .some((it) => it.address.toLowerCase() === address);
}

/** RFC 3834, and the marks that lists, bounces and older responders use instead. */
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
