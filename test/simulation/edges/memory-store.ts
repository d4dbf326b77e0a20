import { EventStore, prepareAppend } from '#libs/eventing';
import { Wakeup } from '#libs/platform/concurrency';
import type { MemoryLog } from './memory-log';

/** A transport carries one client's work to the log, and may fail with `StoreUnavailable`. */
export interface Transport {
  request(work: () => unknown): Promise<unknown>;
  append(work: () => boolean): Promise<unknown>;
  /** Tells the client that the log has grown. */
  notify(wake: () => void): void;
}

/** A notification may be lost, so a subscription also reads this often. */
const POLL_MS = 1000;

/** This is one node's client of a log in memory. */
export class MemoryStore extends EventStore {
  readonly id;

  constructor(
    private readonly log: MemoryLog,
    private readonly transport: Transport,
    /** PostgreSQL checks preconditions as it appends. EventStoreDB can only check them before. */
    private readonly checksAtomically = true,
  ) {
    super();
    this.id = log.id;
  }

  async append(events, expectedRevision, preconditions = []) {
    const append = prepareAppend(events, expectedRevision);
    if (!this.checksAtomically && preconditions.length > 0)
      await this.transport.request(() => this.log.check(append, preconditions));
    const atomic = this.checksAtomically ? preconditions : [];
    await this.transport.append(() => this.log.append(append, atomic));
  }

  read(stream, fromRevision = 0, limit = Infinity) {
    return this.pages(limit, (last, left) =>
      this.log.pageOfStream(stream, last ? last.revision + 1 : fromRevision, left),
    );
  }

  readAll(after, limit = Infinity) {
    return this.pages(limit, (last, left) => this.log.pageAfter(last?.position ?? after, left));
  }

  async *subscribe(after, signal) {
    const news = new Wakeup();
    const listener = () => this.transport.notify(news.notify);
    this.log.listeners.add(listener);
    try {
      for (let position = after; !signal.aborted;) {
        const seen = news.count;
        for await (const page of this.readAll(position)) {
          if (signal.aborted) return;
          position = page.at(-1).position;
          yield page;
        }
        await news.wait(seen, POLL_MS, signal);
      }
    } finally {
      this.log.listeners.delete(listener);
    }
  }

  head() {
    return this.transport.request(() => this.log.head);
  }

  truncate(stream, beforeRevision) {
    return this.transport.request(() => this.log.truncate(stream, beforeRevision));
  }

  isPartial() {
    return this.transport.request(() => this.log.marks.isPartial);
  }

  setPartial(isPartial) {
    return this.transport.request(() => void (this.log.marks.isPartial = isPartial));
  }

  inspector() {
    return this.transport.request(() => this.log.marks.inspector);
  }

  setInspector(tokenHash) {
    return this.transport.request(() => void (this.log.marks.inspector = tokenHash));
  }

  async close() {}

  private async *pages(limit, pageAfter) {
    for (let last, left = limit; ;) {
      const { page, isLast } = await this.transport.request(() => pageAfter(last, left));
      if (page.length > 0) yield page;
      if (isLast) return;
      last = page.at(-1);
      left -= page.length;
    }
  }
}
