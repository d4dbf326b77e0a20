import { Observable, Subject } from 'rxjs';
import { Background, Wakeup, SharedChecks } from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import type { Catalogue, DomainEvent, Recorded } from './store/catalogue';
import { BEGINNING, type Envelope, type Position } from './store/envelope';
import type { EventStore } from './store/event-store';
import { Topics } from './topics';

const CATCH_UP_MS = 250;

/** Each node subscribes to the store once, and shares that among all who follow events live. */
export class LiveFeed {
  private readonly everything = new Subject<Envelope>();
  readonly all: Observable<Envelope> = this.everything;
  private readonly streams = new Topics<Envelope>();
  private readonly principals = new Topics<Envelope>();
  private readonly moved = new Wakeup();
  private readonly checks = new SharedChecks<boolean>();
  private readonly background: Background;
  private delivered = BEGINNING;

  constructor(
    private readonly store: EventStore,
    private readonly log: Log,
  ) {
    this.background = new Background(log.failure('lost the live feed'));
  }

  /** From here on every event is delivered once, in commit order, also across an outage. */
  async start(): Promise<void> {
    this.delivered = await this.store.head();
    this.background.repeat(async (signal) => {
      for await (const page of this.store.subscribe(this.delivered, signal)) {
        for (const envelope of page) {
          this.delivered = envelope.position;
          this.streams.publish(envelope.stream, envelope);
          if (envelope.principalId) this.principals.publish(envelope.principalId, envelope);
          this.everything.next(envelope);
        }
        this.moved.notify();
      }
    });
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  get position(): Position {
    return this.delivered;
  }

  /** Resolves with true once all earlier writes have been delivered, or with false if the feed lags. */
  catchesUp(): Promise<boolean> {
    return this.checks.run('', async () => {
      const head = await this.store.head();
      const giveUpAt = performance.now() + CATCH_UP_MS;
      while (this.delivered < head && performance.now() < giveUpAt)
        await this.moved.wait(this.moved.count, CATCH_UP_MS);
      return this.delivered >= head;
    });
  }

  ofStream(stream: string): Observable<Envelope> {
    return this.streams.of(stream);
  }

  ofPrincipal(principalId: string): Observable<Envelope> {
    return this.principals.of(principalId);
  }

  /** Emits the upcast events of one catalogue, from one stream or all. It skips an unreadable event. */
  ofKind<E extends DomainEvent>(
    catalogue: Catalogue<E>,
    stream?: string,
  ): Observable<Recorded<E, Envelope>> {
    // Every event passes through here many times, and operators would cost more than the work.
    return new Observable((subscriber) =>
      (stream === undefined ? this.all : this.ofStream(stream)).subscribe((envelope) => {
        try {
          const event = catalogue.read(envelope);
          if (event) subscriber.next(event);
        } catch (error) {
          this.log.error('could not read a live event', error, { position: envelope.position });
        }
      }),
    );
  }
}
