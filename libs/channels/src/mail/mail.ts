import { ImapFlow } from 'imapflow';
import { LRUCache } from 'lru-cache';
import { createTransport } from 'nodemailer';
import PostalMime from 'postal-mime';
import { Doorbell } from '#libs/concurrency';
import { codeOf, messageOf } from '#libs/logging';
import type { MailConfig } from '#libs/settings';
import {
  SEND_PATIENCE_MS,
  Undeliverable,
  type Address,
  type Channel,
  type Inbound,
  type Inbox,
  type Part,
} from '../channel';
import { inboundOf, messageIdOf } from './reading';

/** For a server that lacks IDLE, and for a connection that has gone silent. */
const POLL_MS = 30_000;
/** Of each mail. Its text stands before its attachments. */
const READ_BYTES = 4 * 1024 * 1024;
const DAY_MS = 24 * 60 * 60 * 1000;

export class Mail implements Channel {
  private readonly smtp;
  private imap: ImapFlow | undefined;
  /** By Message-ID. A subject is content, so it is not in the address that the log keeps. */
  private readonly subjects = new LRUCache<string, string>({ max: 1000 });

  constructor(private readonly config: MailConfig) {
    const { host, port, user, password: pass } = config.smtp;
    const security = config.smtp.security ?? (port === 25 || port === 587 ? 'starttls' : 'tls');
    this.smtp = createTransport({
      host,
      port: port ?? { tls: 465, starttls: 587, none: 25 }[security],
      secure: security === 'tls',
      requireTLS: security === 'starttls',
      ignoreTLS: security === 'none',
      auth: user ? { user, pass } : undefined,
      connectionTimeout: SEND_PATIENCE_MS,
      greetingTimeout: SEND_PATIENCE_MS,
      socketTimeout: SEND_PATIENCE_MS,
    });
  }

  async listen(inbox: Inbox, signal: AbortSignal): Promise<void> {
    const imap = this.newImap();
    const news = new Doorbell();
    const close = (): void => {
      imap.close();
    };
    imap.on('exists', news.ring).on('close', news.ring).on('error', close);
    signal.addEventListener('abort', close);
    try {
      await imap.connect();
      await imap.mailboxOpen(this.config.imap.mailbox);
      this.imap = imap;
      inbox.connected();
      const older = new Set<number>();
      while (!signal.aborted) {
        const seen = news.rings;
        const unread = await imap.search(
          { seen: false, since: new Date(inbox.since.getTime() - DAY_MS) },
          { uid: true },
        );
        if (!unread) throw new Error('The IMAP connection was lost.');
        for (const uid of unread)
          if (!older.has(uid) && !(await this.take(imap, uid, inbox))) older.add(uid);
        await news.wait(seen, POLL_MS, signal);
      }
    } catch (error) {
      if (!signal.aborted) throw explained(error);
    } finally {
      this.imap = undefined;
      signal.removeEventListener('abort', close);
      close();
    }
  }

  split(text: string): string[] {
    return text.trim() === '' ? [] : [text];
  }

  async send(
    { to = '', inReplyTo, root }: Address,
    { key, text, approvalId }: Part,
  ): Promise<void> {
    const { address, name = 'Throughline' } = this.config;
    const original = inReplyTo && (await this.subjectOf(inReplyTo));
    try {
      await this.smtp.sendMail({
        from: { name, address },
        to,
        subject: original
          ? `Re: ${original.replace(/^re: ?/i, '')}`
          : approvalId
            ? 'Approval needed'
            : name,
        messageId: messageIdOf(key, approvalId, address),
        inReplyTo,
        references: [...new Set([root ?? [], inReplyTo ?? []].flat())],
        headers: {
          'Auto-Submitted': inReplyTo ? 'auto-replied' : 'auto-generated',
          'X-Auto-Response-Suppress': 'All',
        },
        text,
      });
    } catch (error) {
      // Refused credentials are a 5xx too, but can be mended.
      const { responseCode = 0, command = '' } = error as {
        responseCode?: number;
        command?: string;
      };
      const isFinal = responseCode >= 550 && ['RCPT TO', 'DATA'].includes(command);
      if (isFinal) throw new Undeliverable(`The SMTP server answered ${responseCode}.`);
      throw new Error(
        `SMTP failed: ${responseCode || messageOf(error)} (${codeOf(error) ?? 'no code'}).`,
        { cause: error },
      );
    }
  }

  /** Marks it as read once it is handled. False for a mail from before the surface, which is left alone. */
  private async take(imap: ImapFlow, uid: number, inbox: Inbox): Promise<boolean> {
    const stored = await imap.fetchOne(
      String(uid),
      { source: { maxLength: READ_BYTES }, internalDate: true },
      { uid: true },
    );
    if (!stored || !stored.source) return true;
    const arrivedAt = new Date(stored.internalDate ?? Date.now()).getTime();
    if (arrivedAt < inbox.since.getTime() - 60_000) return false;
    // A mail that cannot be read must not hold up those behind it.
    const message = await this.read(stored.source, `${uid} ${arrivedAt}`).catch(() => undefined);
    if (message) await inbox.take(message);
    if (!(await imap.messageFlagsAdd(String(uid), ['\\Seen'], { uid: true })))
      throw new Error('The IMAP server did not mark a mail as read.');
    return true;
  }

  private async read(source: Buffer, fallbackKey: string): Promise<Inbound | undefined> {
    const mail = await PostalMime.parse(source);
    const message = inboundOf(mail, fallbackKey, this.config);
    const messageId = message?.replyTo.inReplyTo;
    if (messageId) this.subjects.set(messageId, oneLine(mail.subject));
    return message;
  }

  private async subjectOf(messageId: string): Promise<string> {
    const known = this.subjects.get(messageId);
    if (known !== undefined) return known;
    const { imap } = this;
    if (!imap) throw new Error('IMAP is not connected.');
    const [uid] = [
      (await imap.search({ header: { 'message-id': messageId } }, { uid: true })) ?? [],
    ].flat();
    const stored = uid
      ? await imap.fetchOne(String(uid), { envelope: true }, { uid: true })
      : undefined;
    return oneLine(stored ? stored.envelope?.subject : '');
  }

  private newImap(): ImapFlow {
    const { host, port, user, password: pass } = this.config.imap;
    const security = this.config.imap.security ?? (port === 143 ? 'starttls' : 'tls');
    return new ImapFlow({
      host,
      port: port ?? (security === 'tls' ? 993 : 143),
      secure: security === 'tls',
      doSTARTTLS: security === 'tls' ? undefined : security === 'starttls',
      auth: { user, pass },
      logger: false,
      autoIdleDelay: 100,
      connectionTimeout: SEND_PATIENCE_MS,
      socketTimeout: 2 * POLL_MS,
    });
  }
}

function oneLine(subject = ''): string {
  return subject
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, 200)
    .toWellFormed();
}

function explained(error: unknown): unknown {
  const { authenticationFailed, mailboxMissing } = error as Partial<Record<string, boolean>>;
  if (authenticationFailed)
    return new Error('The IMAP server refuses surfaces.email.imap.user and password.');
  return mailboxMissing
    ? new Error('The IMAP server has no such surfaces.email.imap.mailbox.')
    : error;
}
