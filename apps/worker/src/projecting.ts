import { Injectable } from '@nestjs/common';
import { Background } from '#libs/concurrency';
import { Database } from '#libs/database';
import { EventStore } from '#libs/event-store';
import { Leases, Projector } from '#libs/eventing';
import { Log } from '#libs/logging';
import { READ_MODELS } from '#projections';

/** Keeps the read models current, on whichever node holds the lease for it. */
@Injectable()
export class Projecting {
  private readonly projector: Projector;
  private readonly background: Background;

  constructor(
    store: EventStore,
    database: Database,
    private readonly leases: Leases,
    log: Log,
  ) {
    this.projector = new Projector(store, database, READ_MODELS, log);
    this.background = new Background(log.failure('the projector was interrupted'));
  }

  start(): void {
    this.background.repeat((signal) =>
      this.leases.whileHolding('projector', signal, (held) => this.projector.run(held)),
    );
  }

  stop(): Promise<void> {
    return this.background.stop();
  }
}
