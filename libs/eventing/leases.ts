import { randomBytes } from 'node:crypto';
import {
  Background,
  SharedChecks,
  atMost,
  pause,
  abortScope,
  untilBeat,
} from '#libs/platform/concurrency';
import type { Log } from '#libs/platform/logging';
import type { Sql } from './database/database';
import type { Actor } from './store/envelope';

const GUEST = 'guest:';
const LONGEST_NODE_SECONDS = 5;
const LONGEST_GUEST_SECONDS = 600;

/**
 * A lease that ends too far in the future was taken while the clock was ahead. It counts as lapsed,
 * or a holder that died then would keep its work for as long as the clock was wrong.
 */
const IN_FORCE = `lease.expires_at between now() and now() + 2 * make_interval(secs =>
  case when starts_with(lease.holder, '${GUEST}') then ${LONGEST_GUEST_SECONDS} else ${LONGEST_NODE_SECONDS} end)`;

/** This subquery selects the ids of the nodes whose lease is in force. */
export const LIVE_NODES = `
  select holder from throughline.leases as lease where name = 'node:' || holder and ${IN_FORCE}`;

/**
 * Leases only schedule: they say who should work, by the database's clock. What keeps a node that
 * lost its lease from doing harm is an epoch in the log, or a checkpoint's compare-and-set.
 *
 * Each node holds a lease in its own name. The runs that it claimed and the links that it holds
 * name the node, and so fall to others when that one lease lapses.
 */
export class Leases {
  readonly nodeId = randomBytes(8).toString('hex');
  readonly actor: Actor = { kind: 'worker', id: this.nodeId };
  /** Workers look for due work this often. */
  readonly tickMs: number;
  /** These nodes were workers at this node's last heartbeat. */
  workers: readonly string[] = [];
  private readonly renewMs: number;
  /** A lease has this much time left when its renewal falls due. */
  private readonly marginMs: number;
  private readonly heartbeat: Background;
  private readonly kept = new Set<string>();
  private readonly renewals = new SharedChecks<{ name: string }[]>();
  private isWorker = false;
  private renewedAt = -Infinity;
  private backAt = -Infinity;

  constructor(
    private readonly sql: Sql,
    private readonly log: Log,
    private readonly seconds = LONGEST_NODE_SECONDS,
  ) {
    const leaseMs = seconds * 1000;
    this.tickMs = leaseMs / 5;
    this.renewMs = leaseMs * 0.3;
    this.marginMs = leaseMs - this.renewMs;
    this.heartbeat = new Background(log.failure('could not renew the lease of this node'));
  }

  async join({ isWorker = false } = {}): Promise<void> {
    await this.sql.query(`delete from throughline.leases as lease where not (${IN_FORCE})`);
    this.isWorker = isWorker;
    await this.renewOwnLeases();
    this.renewedAt = performance.now();
    this.heartbeat.repeat(async (signal) => {
      await pause(untilBeat(this.renewMs), signal);
      await this.renewOwnLeases();
      if (this.hasLapsed) this.backAt = performance.now();
      this.renewedAt = performance.now();
    });
  }

  /**
   * An outage of the database lets every lease lapse. A node that was cut off itself therefore
   * gives the others the length of a lease to come back, before it takes them for dead.
   */
  get mayJudgeOthers(): boolean {
    return !this.hasLapsed && performance.now() - this.backAt > this.seconds * 1000;
  }

  private get hasLapsed(): boolean {
    return performance.now() - this.renewedAt > this.marginMs;
  }

  /** The node stays alive, but the others assign it no more runs. */
  async resignAsWorker(): Promise<void> {
    this.isWorker = false;
    await this.sql.query('delete from throughline.leases where name = $1', [
      `worker:${this.nodeId}`,
    ]);
  }

  async leave(): Promise<void> {
    await this.heartbeat.stop();
    await this.sql.query('delete from throughline.leases where holder = $1', [this.nodeId]);
  }

  /** A node that knows it is alone need not wait for its predecessor's leases to lapse. */
  async forgetOthers(): Promise<void> {
    await this.sql.query(
      'delete from throughline.leases where holder <> $1 and not starts_with(holder, $2)',
      [this.nodeId, GUEST],
    );
  }

  /** Names a holder that is not a node, but counts as a live one for as long as its lease lasts. */
  static guestId(owner: string): string {
    return `${GUEST}${owner}:${randomBytes(4).toString('hex')}`;
  }

  static isGuestOf(owner: string, holder: string): boolean {
    return holder.startsWith(`${GUEST}${owner}:`);
  }

  async extendGuest(guestId: string, seconds: number): Promise<void> {
    await this.acquire(`node:${guestId}`, guestId, seconds);
  }

  /** This also removes the guests whose leases have lapsed. */
  async dismissGuest(guestId: string): Promise<void> {
    await this.sql.query(
      `delete from throughline.leases
       where holder = $1 or (starts_with(holder, $2) and expires_at < now())`,
      [guestId, GUEST],
    );
  }

  /** Waits for the lease, then works. The work's signal aborts when the lease is lost. */
  async whileHolding(
    name: string,
    signal: AbortSignal,
    work: (held: AbortSignal) => Promise<void>,
  ): Promise<void> {
    while (!(await this.acquire(name))) {
      await pause(this.tickMs / 2, signal);
      if (signal.aborted) return;
    }
    const holding = abortScope(signal);
    const renewing = this.keep(name, holding.signal).finally(holding.end);
    try {
      await work(holding.signal)
        .finally(holding.end)
        .finally(() => renewing);
    } catch (error) {
      // We release the lease, so that a node that keeps failing does not lock out a healthy one.
      await this.sql.query('delete from throughline.leases where name = $1 and holder = $2', [
        name,
        this.nodeId,
      ]);
      throw error;
    }
  }

  /** Renews the leases in this node's own name, and learns of the workers in the same statement. */
  private async renewOwnLeases(): Promise<void> {
    const workers = await this.sql.query<{ holder: string }>(
      `with renewed as (
         insert into throughline.leases (name, holder, expires_at)
         select role || ':' || $1, $1, now() + make_interval(secs => $3) from unnest($2::text[]) as role
         on conflict (name) do update set expires_at = excluded.expires_at
       )
       select holder from throughline.leases as lease where name = 'worker:' || holder and ${IN_FORCE}`,
      [this.nodeId, this.isWorker ? ['node', 'worker'] : ['node'], this.seconds],
    );
    this.workers = workers.map(({ holder }) => holder);
  }

  private async keep(name: string, signal: AbortSignal): Promise<void> {
    this.kept.add(name);
    try {
      do await pause(untilBeat(this.renewMs), signal);
      while (!signal.aborted && (await this.renew(name)));
    } catch (error) {
      this.log.error('could not renew a lease', error, { lease: name });
    } finally {
      this.kept.delete(name);
    }
  }

  /**
   * A node renews its leases at the same moment, so that they can share statements. A renewal that
   * is unanswered when the lease would lapse counts as refused, since another node may then take
   * it.
   */
  private async renew(name: string): Promise<boolean> {
    const renewal = this.renewals.run(this.nodeId, () =>
      this.sql.query<{ name: string }>(
        `update throughline.leases set expires_at = now() + make_interval(secs => $3)
         where holder = $1 and name = any($2)
         returning name`,
        [this.nodeId, [...this.kept], this.seconds],
      ),
    );
    return (await atMost(this.marginMs, renewal)) && (await renewal).some((it) => it.name === name);
  }

  private async acquire(
    name: string,
    holder = this.nodeId,
    seconds = this.seconds,
  ): Promise<boolean> {
    const rows = await this.sql.query(
      `insert into throughline.leases as lease (name, holder, expires_at)
       values ($1, $2, now() + make_interval(secs => $3))
       on conflict (name) do update
       set holder = excluded.holder, expires_at = excluded.expires_at
       where lease.holder = excluded.holder or not (${IN_FORCE})
       returning name`,
      [name, holder, seconds],
    );
    return rows.length > 0;
  }
}
