import { Forbidden } from '#libs/contracts';
import { isTombstone } from '#libs/contracts/seals';
import { KeyedMutex } from '#libs/platform/concurrency';
import { streamOf, type Aggregate } from './aggregate';
import type { Author } from './decision';
import type { Snapshots } from './snapshots';
import type { DomainEvent } from './store/catalogue';
import type { ChainedEvent } from './store/envelope';
import { eventsOf, type EventStore } from './store/event-store';
import type { Streams } from './streams';
import type { UnpurgedErasures } from './unpurged-erasures';

interface ErasureAudit {
  readonly allowsErasure: boolean;
  /** Seals everything that was stored before this call. */
  seal(): Promise<void>;
  /** Records that the events before this tombstone are gone. */
  recordFinished(tombstone: ChainedEvent): Promise<void>;
}

type Cleanup = (tombstone: ChainedEvent) => Promise<void>;

/** Erases a stream in repeatable steps: it appends a tombstone, seals it, and truncates. */
export class Eraser {
  private readonly mutex = new KeyedMutex();
  private readonly cleanups: Cleanup[] = [];

  constructor(
    private readonly store: EventStore,
    private readonly streams: Streams,
    private readonly snapshots: Snapshots,
    private readonly unpurged: UnpurgedErasures,
    private readonly audit: ErasureAudit,
  ) {}

  /** A cleanup removes what is kept outside the erased stream. No erasure ends before it has run. */
  addCleanup(cleanup: Cleanup): void {
    this.cleanups.push(cleanup);
  }

  /** The decision either refuses the request or returns the tombstone. */
  async erase<State, E extends DomainEvent>(
    aggregate: Aggregate<State, E>,
    id: string,
    author: Author,
    decision: (state: State | undefined) => readonly NoInfer<E>[],
  ): Promise<void> {
    await this.streams.decide(aggregate, id, author, (state) => {
      const tombstone = decision(state);
      this.assertAllowed(aggregate);
      return tombstone;
    });
    await this.finish(streamOf(aggregate, id));
  }

  assertAllowed({ category }: { readonly category: string }): void {
    if (!this.audit.allowsErasure)
      throw new Forbidden(`The policy forbids deleting this ${category}.`);
  }

  /** Takes the steps that follow the tombstone, if the stream has one. */
  finish(stream: string): Promise<void> {
    return this.mutex.run(stream, async () => {
      for await (const event of eventsOf(this.store.read(stream)))
        if (isTombstone(event)) return this.truncateBefore(event);
    });
  }

  async truncateBefore(tombstone: ChainedEvent): Promise<void> {
    const { stream, revision } = tombstone;
    for (const cleanup of this.cleanups) await cleanup(tombstone);
    await this.audit.seal();
    await this.store.truncate(stream, revision);
    await this.snapshots.forget(stream);
    await this.unpurged.add();
    await this.audit.recordFinished(tombstone);
  }
}
