import type { ImapFlow } from 'imapflow';

/** Anybody can send a mail, so we read only this many bytes until we know that its sender is paired. */
export const FIRST_READ_BYTES = 4 * 1024 * 1024;

const KEYWORD = '$Throughline';

export interface Folder {
  readonly path: string;
  readonly isJunk: boolean;
}

export interface StoredMail {
  readonly source: Buffer;
  readonly isCut: boolean;
  /** The time of arrival, in milliseconds since the epoch. */
  readonly arrivedAt: number;
  readonly isOpened: boolean;
  readonly isMarked: boolean;
}

/**
 * The inbox and the junk folder. Progress is a flag on each mail, which stays with it through a
 * move, a new UIDVALIDITY and a restore of our log, and which opening the mail does not set.
 */
export class Mailbox {
  constructor(
    private readonly imap: ImapFlow,
    private readonly inboxPath: string,
  ) {}

  /** The inbox is last, so that it is the one that stays open and announces new mail. */
  async folders(): Promise<Folder[]> {
    const junk = (await this.imap.list()).filter(
      ({ path, specialUse, flags }) =>
        specialUse === '\\Junk' && path !== this.inboxPath && !flags.has('\\Noselect'),
    );
    return [
      ...junk.map(({ path }) => ({ path, isJunk: true })),
      { path: this.inboxPath, isJunk: false },
    ];
  }

  /** Keeps a folder open during `work`. The methods below act on the open folder. */
  async within<T>({ path }: Pick<Folder, 'path'>, work: () => Promise<T>): Promise<T> {
    const lock = await this.imap.getMailboxLock(path);
    try {
      return await work();
    } finally {
      lock.release();
    }
  }

  /**
   * Returns the UIDs of the mails to handle. A person can have a mail read again by marking it
   * unread in the inbox. A mail with one of `messageIds` is included even if it is marked.
   */
  async waiting(folder: Folder, since: Date, messageIds: string[] = []): Promise<number[]> {
    const unmarked = this.mark === KEYWORD ? { unKeyword: KEYWORD } : { answered: false };
    const named = messageIds.map((id) => ({ header: { 'message-id': id } }));
    const found: number[][] = [];
    // These are two searches, since Dovecot 2.3 misses mail in an OR of two absent flags.
    for (const query of [unmarked, ...(folder.isJunk ? [] : [{ seen: false }]), ...named]) {
      const uids = await this.imap.search({ ...query, since }, { uid: true });
      if (!uids) throw new Error('The IMAP connection was lost.');
      found.push(uids);
    }
    return [...new Set(found.flat())].sort((a, b) => a - b);
  }

  /**
   * Where our mark is the flag for answered mail, a person's answer sets it too. Returns the ids of
   * the mails that a person has answered, which the sent folder shows, because all ours are automatic.
   */
  async answeredByHand(since: Date): Promise<string[]> {
    if (this.mark === KEYWORD) return [];
    const sent = (await this.imap.list()).find(({ specialUse }) => specialUse === '\\Sent');
    if (!sent) return [];
    const byHand = { since, not: { header: { 'auto-submitted': 'auto' } } };
    const answers = await this.within(sent, () => this.imap.fetchAll(byHand, { envelope: true }));
    return answers.flatMap(({ envelope }) => envelope?.inReplyTo ?? []);
  }

  /** A UID names a mail only together with its folder and that folder's UIDVALIDITY. */
  nameOf({ path }: Folder, uid: number): string {
    return `${path} ${this.imap.mailbox && this.imap.mailbox.uidValidity} ${uid}`;
  }

  async fetch(uid: number, maxBytes = FIRST_READ_BYTES): Promise<StoredMail | undefined> {
    const stored = await this.imap.fetchOne(
      String(uid),
      { source: { maxLength: maxBytes + 1 }, internalDate: true, flags: true },
      { uid: true },
    );
    if (!stored || !stored.source) return undefined;
    return {
      source: stored.source.subarray(0, maxBytes),
      isCut: stored.source.length > maxBytes,
      arrivedAt: new Date(stored.internalDate ?? Date.now()).getTime(),
      isOpened: stored.flags?.has('\\Seen') ?? false,
      isMarked: stored.flags?.has(this.mark) ?? false,
    };
  }

  async fetchById(messageId: string): Promise<StoredMail | undefined> {
    const uid = await this.uidOf(messageId);
    return uid ? this.fetch(uid) : undefined;
  }

  /** Junk stays unread, for whoever looks through it. */
  async markDone({ isJunk }: Folder, uid: number): Promise<void> {
    const flags = isJunk ? [this.mark] : [this.mark, '\\Seen'];
    if (!(await this.imap.messageFlagsAdd(String(uid), flags, { uid: true })))
      throw new Error('The IMAP server did not set the flags of a mail.');
  }

  async subjectOf(messageId: string): Promise<string | undefined> {
    const uid = await this.uidOf(messageId);
    const stored =
      uid && (await this.imap.fetchOne(String(uid), { envelope: true }, { uid: true }));
    return stored ? stored.envelope?.subject : undefined;
  }

  private async uidOf(messageId: string): Promise<number | undefined> {
    const uids = await this.imap.search({ header: { 'message-id': messageId } }, { uid: true });
    return uids ? uids[0] : undefined;
  }

  /** Exchange keeps no keywords, and of the standard flags this one comes closest. */
  private get mark(): string {
    const kept = this.imap.mailbox ? this.imap.mailbox.permanentFlags : undefined;
    return !kept || kept.has('\\*') || kept.has(KEYWORD) ? KEYWORD : '\\Answered';
  }
}
