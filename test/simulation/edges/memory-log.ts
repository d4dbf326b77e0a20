import { randomUUID } from 'node:crypto';
import { BEGINNING, PAGE_BYTES, PAGE_EVENTS, RevisionConflict } from '#libs/eventing';

const POSITION_DIGITS = 12;

/** Holds the events that all clients of one in-memory store share. Each method is atomic. */
export class MemoryLog {
  readonly id = randomUUID();
  readonly marks = { isPartial: false, inspector: undefined };
  /** Each is called with the envelopes of every append, as they are stored. */
  readonly listeners = new Set<(envelopes) => void>();
  head = BEGINNING;
  /** The event with position n has the index n - 1, and leaves a hole if it is truncated. */
  private readonly entries = [];
  private readonly streams = new Map();

  get events() {
    return this.entries.flatMap((entry) => entry?.envelope ?? []);
  }

  revisionOf(stream) {
    return this.streams.get(stream)?.at(-1).envelope.revision ?? null;
  }

  /** Returns false if the append is a repeat of one that is stored. */
  append(append, preconditions) {
    if (this.holds(append)) return false;
    const { stream, expectedRevision: revision, events } = append;
    this.check(append, [{ stream, revision }, ...preconditions]);
    if (!this.streams.has(stream)) this.streams.set(stream, []);
    const envelopes = events.map(({ event, json, bytes }) => {
      this.head = String(this.entries.length + 1).padStart(POSITION_DIGITS, '0');
      const envelope = { ...event, position: this.head, data: JSON.parse(json) };
      this.entries.push({ envelope, bytes });
      this.streams.get(stream).push(this.entries.at(-1));
      return envelope;
    });
    for (const listener of this.listeners) listener(envelopes);
    return true;
  }

  /** Refuses an append that is not stored yet, unless each stream ends at its revision. */
  check(append, preconditions) {
    const broken = preconditions.find((it) => this.revisionOf(it.stream) !== it.revision);
    if (broken && !this.holds(append)) throw new RevisionConflict(broken.stream);
  }

  pageOfStream(stream, fromRevision, limit) {
    const entries = this.streams.get(stream) ?? [];
    const first = entries[0]?.envelope.revision ?? 0;
    return pageOf(entries, Math.max(0, fromRevision - first), limit);
  }

  pageAfter(position, limit) {
    return pageOf(this.entries, Number(position), limit);
  }

  truncate(stream, beforeRevision) {
    const entries = this.streams.get(stream) ?? [];
    while (entries.length > 1 && entries[0].envelope.revision < beforeRevision)
      this.entries[Number(entries.shift().envelope.position) - 1] = undefined;
  }

  /** The last hash covers the whole append, so no other decision can pass as a repeat. */
  private holds({ stream, last }) {
    return this.pageOfStream(stream, last.revision, 1).page[0]?.hash === last.hash;
  }
}

function pageOf(entries, start, limit) {
  const page = [];
  const most = Math.min(limit, PAGE_EVENTS);
  let next = start;
  for (let bytes = 0; next < entries.length && page.length < most && bytes < PAGE_BYTES; next++) {
    if (!entries[next]) continue;
    page.push(entries[next].envelope);
    bytes += entries[next].bytes;
  }
  return { page, isLast: next >= entries.length || page.length === limit };
}
