/** A lease that ends further ahead was taken while the clock was wrong, and counts as lapsed. */
const FURTHEST_MS = 10_000;

/** Stands in for the table `leases`, by the clock of the database's process. */
export class LeaseTable {
  private readonly leases = new Map();

  constructor(private readonly server) {}

  /** Each entry gives the pattern of a statement, and what the statement does with its values. */
  readonly statements = [
    [/^with renewed as/, (values) => this.beat(...values)],
    [/^insert into throughline\.leases/, (values) => this.acquire(...values)],
    [/^update throughline\.leases/, (values) => this.renew(...values)],
    [/^delete from throughline\.leases as lease where not/, () => this.removeLapsed()],
    [/^delete from throughline\.leases where name = /, (values) => this.release(...values)],
  ];

  isLive(nodeId) {
    return this.isInForce(`node:${nodeId}`);
  }

  private isInForce(name) {
    const leftMs = this.leases.get(name)?.expiresAt - this.server.wallClock;
    return leftMs >= 0 && leftMs <= FURTHEST_MS;
  }

  private acquire(name, holder, seconds) {
    if (this.isInForce(name) && this.leases.get(name).holder !== holder) return [];
    this.leases.set(name, { holder, expiresAt: this.server.wallClock + seconds * 1000 });
    return [{ name }];
  }

  private beat(holder, roles, seconds) {
    const workers = [...this.leases].filter(
      ([name]) => /^worker:/.test(name) && this.isInForce(name),
    );
    for (const role of roles) this.acquire(`${role}:${holder}`, holder, seconds);
    return workers.map(([, lease]) => lease);
  }

  private renew(holder, names, seconds) {
    return names
      .filter((name) => this.leases.get(name)?.holder === holder)
      .flatMap((name) => this.acquire(name, holder, seconds));
  }

  private release(name, holder) {
    if (this.leases.get(name)?.holder === holder) this.leases.delete(name);
    return [];
  }

  private removeLapsed() {
    for (const name of this.leases.keys()) if (!this.isInForce(name)) this.leases.delete(name);
    return [];
  }
}
