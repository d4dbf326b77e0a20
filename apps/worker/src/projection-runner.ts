import { Injectable } from '@nestjs/common';
import {
  CustomProjections,
  Database,
  EventStore,
  Leases,
  Projector,
  Reader,
  Rebuilder,
} from '#libs/eventing';
import { Background, pause, untilBeat } from '#libs/platform/concurrency';
import { digestOf } from '#libs/platform/json';
import { Log } from '#libs/platform/logging';
import { READ_MODELS } from '#projections';

const WATCH_MS = 2000;

/** During an upgrade, a node with the older code must not keep a newer one from rebuilding. */
const REBUILDER_LEASE = `rebuilder:${digestOf(READ_MODELS.map(({ name, version }) => [name, version])).slice(0, 12)}`;

/** Keeps the read models current and rebuilds them, on whichever node holds the lease for it. */
@Injectable()
export class ProjectionRunner {
  private readonly projector: Projector;
  private readonly rebuilder: Rebuilder;
  private readonly background: Background;

  constructor(
    store: EventStore,
    database: Database,
    private readonly leases: Leases,
    private readonly reader: Reader,
    private readonly custom: CustomProjections,
    log: Log,
  ) {
    this.projector = new Projector(store, database, READ_MODELS, log);
    this.rebuilder = new Rebuilder(store, database, READ_MODELS, log);
    this.background = new Background(log.failure('the projector was interrupted'));
  }

  /** `abandon` is called if the deployment moves to another log, whose revocations this node would miss. */
  start(abandon: (reason: Error) => void): void {
    this.background.repeat(async (signal) => {
      await pause(untilBeat(WATCH_MS), signal);
      const mismatch = await this.reader.mismatch();
      if (mismatch) abandon(new Error(`${mismatch} This node has stopped.`));
    });
    this.background.repeat((signal) =>
      this.leases.whileHolding('projector', signal, (held) => this.projector.run(held)),
    );
    this.background.repeat((signal) =>
      this.leases.whileHolding(REBUILDER_LEASE, signal, (held) => this.rebuilder.run(held)),
    );
    this.custom.start();
  }

  async stop(): Promise<void> {
    await Promise.all([this.background.stop(), this.custom.stop()]);
  }
}
