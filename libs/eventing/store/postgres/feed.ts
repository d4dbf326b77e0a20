import { randomUUID } from 'node:crypto';
import { Wakeup } from '#libs/platform/concurrency';
import type { Sql } from '../../database/database';
import { envelopeAt, type Envelope, type Position } from '../envelope';
import { PAGE_BYTES, PAGE_EVENTS, type Page } from '../event-store';
import { POLL_MS, follow } from '../follow';
import type { GroupRead } from './group-read';
import type { Insertion } from './insert';
import { feedPages, positionAt } from './pages';

/** A subscriber that falls further behind than this reads from the table. */
const INBOX_PAGES = 4;

/** An inbox holds what this node has stored since a subscriber last looked. */
type Inbox = { readonly events: Envelope[]; bytes: number }[];

/**
 * Serves subscriptions. This node's own events are handed over as they are stored, if they follow
 * the subscriber's position without a gap. All else is read from the table.
 */
export class Feed {
  /** Tells this node's notifications from those of others. */
  readonly writer = randomUUID();
  private readonly news = new Wakeup();
  private readonly inboxes = new Set<Inbox>();
  private announcements = 0;

  constructor(
    private readonly sql: Sql,
    private readonly reads: GroupRead,
  ) {}

  /** Tells the subscribers that the table may hold events which are in no inbox. */
  announce(): void {
    this.announcements += 1;
    this.news.notify();
  }

  deliver(stored: readonly Insertion[], firstPosition: number): void {
    if (stored.length === 0 || this.inboxes.size === 0) return;
    const events = stored.map(({ event, json }, n) =>
      envelopeAt(positionAt(firstPosition + n), event, event.type, JSON.parse(json)),
    );
    // A character takes up to three bytes.
    const bytes = 3 * stored.reduce((sum, { json }) => sum + json.length, 0);
    for (const inbox of this.inboxes) if (!put(inbox, events, bytes)) this.announce();
    this.news.notify();
  }

  /** Empties the inboxes after a truncation, so that no subscriber gets a removed event. */
  forget(): void {
    for (const inbox of this.inboxes) inbox.length = 0;
    this.announce();
  }

  async *subscribe(after: Position, signal: AbortSignal): AsyncIterable<Page> {
    const inbox: Inbox = [];
    let position = after;
    let lastRead = { announcements: -1, at: 0 };

    const readOn = async function* (this: Feed): AsyncIterable<Page> {
      do {
        const own = inbox.shift()?.events.filter((event) => event.position > position) ?? [];
        const isComplete =
          Number(own.at(-1)?.position) === Number(position) + own.length &&
          lastRead.announcements === this.announcements &&
          performance.now() - lastRead.at < POLL_MS;
        if (!isComplete) {
          inbox.length = 0;
          lastRead = { announcements: this.announcements, at: performance.now() };
        }
        for await (const page of isComplete ? [own] : this.reads.feed(position)) {
          position = page.at(-1)?.position ?? position;
          yield page;
        }
      } while (inbox.length > 0);
    };

    this.inboxes.add(inbox);
    try {
      // A subscriber may begin far behind, and must not hold up the reads that others wait for.
      for await (const page of feedPages(this.sql, position, Infinity)) {
        if (signal.aborted) return;
        position = page.at(-1)?.position ?? position;
        yield page;
      }
      yield* follow(() => readOn.call(this), this.news, signal);
    } finally {
      this.inboxes.delete(inbox);
    }
  }
}

/** Returns false if the inbox has no room for the events. */
function put(inbox: Inbox, events: readonly Envelope[], bytes: number): boolean {
  const hasRoom = (page: Inbox[number] = { events: [], bytes: 0 }): boolean =>
    page.events.length + events.length <= PAGE_EVENTS && page.bytes + bytes <= PAGE_BYTES;
  const last = inbox.at(-1);
  if (last && hasRoom(last)) {
    last.events.push(...events);
    last.bytes += bytes;
    return true;
  }
  if (inbox.length === INBOX_PAGES || !hasRoom()) return false;
  inbox.push({ events: [...events], bytes });
  return true;
}
