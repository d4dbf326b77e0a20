import { Following } from '#libs/eventing';

const RECONNECT_MS = 100;

/** Follows a stream as a client's event stream does: after a break, it resumes where it was. */
export class Follower {
  readonly hashes = [];
  private nextRevision = 0;

  constructor(
    private readonly world,
    private readonly cluster,
    readonly stream,
    private readonly onEvent,
  ) {
    world.evidence.followed.push({ stream, hashes: this.hashes });
    this.connect();
  }

  get hasCaughtUp() {
    return this.nextRevision > this.cluster.database.log.revisionOf(this.stream);
  }

  private connect() {
    const { outside } = this.world;
    const node = this.cluster.anyGateway();
    const { process } = node;
    const reconnect = () => {
      process.onDeath.delete(reconnect);
      outside.after(RECONNECT_MS, () => this.connect());
    };
    if (!node.isServing) return reconnect();
    process.onDeath.add(reconnect);
    process.after(0, () =>
      node
        .get(Following)
        .events(this.stream, this.nextRevision)
        .subscribe({
          next: (event) => outside.after(0, () => this.receive(event)),
          error: (error) => (this.world.report('a stream broke', error), reconnect()),
        }),
    );
  }

  private receive(event) {
    this.hashes.push(event.hash);
    this.nextRevision = event.revision + 1;
    this.onEvent(event);
  }
}
