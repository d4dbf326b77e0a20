import type { ImapFlow } from 'imapflow';
import { LRUCache } from 'lru-cache';
import type { Email as Mail } from 'postal-mime';
import { Wakeup } from '#libs/platform/concurrency';
import { approvalIn } from '../buttons';
import type { Channel, ChannelContext, Drop, Inbox } from '../channel';
import { joined, type Address, type Inbound } from '../inbound';
import { spansOf } from '../markdown';
import type { OutboundFile, Part, Passage, Piece } from '../outbound';
import { attachedTo, parseMail } from './attachments';
import { beyondTextOf, bodyOf } from './body';
import { contentOf } from './composing';
import { FIRST_READ_BYTES, Mailbox, type Folder, type StoredMail } from './mailbox';
import { MessageIds } from './message-ids';
import { inboundOf, parentIdOf } from './reading';
import { MailServers, POLL_MS } from './servers';
import type { MailConfig } from './settings';

const DAY_MS = 24 * 60 * 60 * 1000;

/** Release 0.1 identified a mail without a Message-ID only by its UID, which can change, and marked it as read. */
const UNIDENTIFIED =
  'It is opened and has no Message-ID, so it may have been handled. Mark it unread to have it taken.';

const UNPARSABLE: Drop = { reason: 'It cannot be parsed.' };

const MAX_MAIL_BYTES = 64 * 1024 * 1024;
const CUT = `That mail is over ${MAX_MAIL_BYTES / 2 ** 20} MiB, so its last file and all after that were not read.`;

export class Email implements Channel {
  private readonly servers: MailServers;
  private readonly messageIds: MessageIds;
  private readonly changes = new Wakeup();
  private mailbox: Mailbox | undefined;
  /** Subjects are cached by Message-ID. A subject is content, so the address in the log does not hold it. */
  private readonly subjects = new LRUCache<string, string>({ max: 1000 });
  /** Mails older than the surface stay unread. We remember them, to log each only once. */
  private readonly older = new Set<string>();

  constructor(
    private readonly config: MailConfig,
    private readonly context: ChannelContext,
  ) {
    this.servers = new MailServers(config, context);
    this.messageIds = new MessageIds(context.key, config.address);
  }

  async listen(inbox: Inbox, signal: AbortSignal): Promise<void> {
    try {
      await this.servers.withMailbox((imap) => this.watch(imap, inbox, signal), signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.mailbox = undefined;
    }
  }

  split(passages: readonly Passage[], files: readonly OutboundFile[]): Piece[] {
    const spans = spansOf(passages);
    return spans.length + files.length === 0 ? [] : [{ spans, files }];
  }

  async send({ to = '', inReplyTo, root }: Address, part: Part): Promise<string> {
    const { address, name = 'Throughline' } = this.config;
    const original = inReplyTo && (await this.subjectOf(inReplyTo));
    const approvalId = approvalIn(part.buttons?.[0]?.command);
    const ownSubject = approvalId ? 'Approval needed' : name;
    const content = await contentOf(part);
    const messageId = this.messageIds.of({ key: part.key, text: content.text, approvalId });
    await this.servers.send({
      from: { name, address },
      to,
      subject: original ? `Re: ${original.replace(/^re: ?/i, '')}` : ownSubject,
      messageId,
      inReplyTo,
      // Some providers replace a Message-ID, but they leave the references, which a reply repeats.
      references: [...new Set([root, inReplyTo, messageId].filter((id) => id !== undefined))],
      headers: {
        'Auto-Submitted': inReplyTo ? 'auto-replied' : 'auto-generated',
        'X-Auto-Response-Suppress': 'All',
      },
      ...content,
    });
    return part.key;
  }

  private async watch(imap: ImapFlow, inbox: Inbox, signal: AbortSignal): Promise<void> {
    const { changes } = this;
    imap.on('exists', changes.notify).on('close', changes.notify);
    const mailbox = (this.mailbox = new Mailbox(imap, this.config.imap.mailbox));
    // A search compares days, in the server's time zone.
    const since = new Date(inbox.since.getTime() - DAY_MS);
    inbox.connected();
    // A person may have answered these while we were away. The chat's stream shows which we have handled.
    let answered = await mailbox.answeredByHand(since);
    while (!signal.aborted) {
      const seen = changes.count;
      for (const folder of await mailbox.folders()) {
        await mailbox.within(folder, async () => {
          for (const uid of await mailbox.waiting(folder, since, answered))
            await this.take(mailbox, folder, uid, inbox);
        });
      }
      answered = [];
      await changes.wait(seen, POLL_MS, signal);
    }
  }

  /** The mail is marked only once it has been handled or dropped. */
  private async take(mailbox: Mailbox, folder: Folder, uid: number, inbox: Inbox): Promise<void> {
    const name = mailbox.nameOf(folder, uid);
    if (this.older.has(name)) return;
    const drop = (it: Drop): void => {
      inbox.dropped({ uid, folder: folder.path, ...it });
    };
    const stored = await mailbox.fetch(uid);
    if (!stored) {
      drop({ reason: 'The IMAP server did not return it. It stays unread.' });
      return;
    }
    if (stored.arrivedAt < inbox.since.getTime() - 60_000) {
      this.older.add(name);
      drop({ reason: 'It came before the surface was made. It stays unread.' });
      return;
    }
    // A mail that cannot be read must not hold up those behind it. The error may quote it.
    let read = await this.read(mailbox, stored).catch(() => UNPARSABLE);
    if (stored.isCut && !('reason' in read) && (await inbox.isPaired(read.sender.id))) {
      const whole = await mailbox.fetch(uid, MAX_MAIL_BYTES);
      read = await this.read(mailbox, whole ?? stored).catch(() => UNPARSABLE);
    }
    const isRecovered = folder.isJunk || stored.isOpened || stored.isMarked;
    // IMAP rounds down to the second, which could put a reply before what it answers.
    const sentAt = new Date(stored.arrivedAt + 999);
    if ('reason' in read) drop(read);
    else await inbox.take({ ...read, sentAt, isRecovered, mayRepeatLate: true });
    await mailbox.markDone(folder, uid);
  }

  private async read(mailbox: Mailbox, stored: StoredMail): Promise<Inbound | Drop> {
    const { source, isOpened, isCut } = stored;
    const mail = await parseMail(source);
    const digest = this.context.key.keyedHash(
      'mail',
      source.toString('latin1', 0, FIRST_READ_BYTES),
    );
    const alone = inboundOf(mail, digest, this.config, this.messageIds);
    const parent = !('reason' in alone) && alone.isForwarded && (await parentOf(mail, mailbox));
    const read = parent ? inboundOf(mail, digest, this.config, this.messageIds, parent) : alone;
    if ('reason' in read) return read;
    const messageId = read.replyTo.inReplyTo;
    if (messageId) this.subjects.set(messageId, oneLine(mail.subject));
    if (!messageId && isOpened) return { reason: UNIDENTIFIED, sender: read.sender.id };
    // A mail whose text was refused is not taken in part.
    if (read.notice) return read;
    const attachments = isCut ? mail.attachments.slice(0, -1) : mail.attachments;
    const beyond = beyondTextOf(mail, bodyOf(mail).text);
    const cut = { text: '', unread: isCut ? [CUT] : [] };
    const contents = joined([read, beyond, await attachedTo({ ...mail, attachments }), cut]);
    return { ...read, ...contents, notice: cut.unread[0] };
  }

  private async subjectOf(messageId: string): Promise<string> {
    const known = this.subjects.get(messageId);
    if (known !== undefined) return known;
    const { mailbox } = this;
    if (!mailbox) throw new Error('IMAP is not connected.');
    let subject: string | undefined;
    for (const folder of await mailbox.folders())
      subject = (await mailbox.within(folder, () => mailbox.subjectOf(messageId))) ?? subject;
    // The inbox announced nothing while another folder was open.
    this.changes.notify();
    return oneLine(subject);
  }
}

/**
 * A quote may be of the sender's own mail, which the mailbox has and a chat's stream does not. If
 * that mail cannot be read, the quote stays and is untrusted.
 */
async function parentOf(mail: Mail, mailbox: Mailbox): Promise<Mail | undefined> {
  const id = parentIdOf(mail);
  try {
    const stored = id && (await mailbox.fetchById(id));
    return stored ? await parseMail(stored.source) : undefined;
  } catch {
    return undefined;
  }
}

function oneLine(subject = ''): string {
  return subject
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, 200)
    .toWellFormed();
}
