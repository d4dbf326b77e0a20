import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Run, Session } from '#libs/engine';
import { Database, LIVE_NODES, Leases } from '#libs/eventing';
import { Background, KeyedMutex, pause } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';

/** An outage or a killed node leaves the table wrong for at most this long. */
const REPAIR_MS = 30_000;

/** Knows, across nodes, which sessions, principals and devices have an open live stream. */
@Injectable()
export class Watchers implements OnModuleDestroy {
  private readonly counts = new Map<string, number>();
  private readonly writes = new KeyedMutex();
  private readonly background: Background;

  constructor(
    private readonly database: Database,
    private readonly leases: Leases,
    log: Log,
  ) {
    this.background = new Background(log.failure('could not record who is watching'));
    this.background.repeat(async (signal) => {
      await pause(REPAIR_MS, signal);
      if (!signal.aborted) await this.repair();
    });
  }

  watch(id: string): () => void {
    this.count(id, 1);
    return () => {
      this.count(id, -1);
    };
  }

  /**
   * Tells whether the run's answer would reach nobody. The answer of a child run goes to its
   * parent, a program's to the program, and a chat's to the chat. Nobody waits for the answer of a
   * schedule.
   */
  async wouldMiss({ id, opener }: Session, run: Run): Promise<boolean> {
    const { lineage, submitter, scheduleId } = run;
    if (scheduleId) return true;
    return !lineage && !opener && submitter.kind !== 'pairing' && !(await this.isWatched(id));
  }

  async isWatched(id: string): Promise<boolean> {
    if (this.counts.has(id)) return true;
    const rows = await this.database.query(
      `select from throughline.watches
        where session_id = $1 and node_id <> $2 and node_id in (${LIVE_NODES})`,
      [id, this.leases.nodeId],
    );
    return rows.length > 0;
  }

  onModuleDestroy(): Promise<void> {
    return this.background.stop();
  }

  private count(id: string, change: 1 | -1): void {
    const before = this.counts.get(id) ?? 0;
    if (before + change > 0) this.counts.set(id, before + change);
    else this.counts.delete(id);
    if (before > 0 === this.counts.has(id) || this.background.signal.aborted) return;
    const statement =
      change > 0
        ? 'insert into throughline.watches values ($1, $2) on conflict do nothing'
        : 'delete from throughline.watches where session_id = $1 and node_id = $2';
    this.background.run(() =>
      this.writes.run(id, () => this.database.query(statement, [id, this.leases.nodeId])),
    );
  }

  private async repair(): Promise<void> {
    await this.database.query(
      `with stale as (
         delete from throughline.watches
          where case when node_id = $2 then session_id <> all ($1) else node_id not in (${LIVE_NODES}) end
       )
       insert into throughline.watches select unnest($1::text[]), $2 on conflict do nothing`,
      [[...this.counts.keys()], this.leases.nodeId],
    );
  }
}
