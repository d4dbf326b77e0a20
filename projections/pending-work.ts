import { Injectable } from '@nestjs/common';
import { Database, LIVE_NODES, Leases, LiveFeed, Reader, type Position } from '#libs/eventing';
import { MAX_UPLOAD_SECONDS } from '#libs/features/artifacts';
import { SteadyClock } from '#libs/platform/concurrency';
import { TASK_QUERIES, type TimerTask, type TaskQuery } from './timer-tasks';
import { erasuresTable } from './erasures/projection';
import { runsTable } from './runs/projection';

export const WORK_BATCH = 200;

const TASK_TABLES = [...new Set(TASK_QUERIES.flatMap(({ tables }) => tables))];

/**
 * Derives the pending work from state, so that no crash can lose any of it. The result is only a
 * suggestion: each command decides again on its stream.
 */
@Injectable()
export class PendingWork {
  /** Maps each query to the log's position when its tables were last known to be current. */
  private readonly current = new Map<string, Position>();
  private tasksCurrentAt: Position | undefined;
  private clock: SteadyClock | undefined;

  constructor(
    private readonly reader: Reader,
    private readonly database: Database,
    private readonly feed: LiveFeed,
    private readonly leases: Leases,
  ) {}

  /** An expiry cannot be undone, so deadlines use this time, which ignores clock jumps. */
  async steadyNow(): Promise<Date> {
    if (!this.clock) {
      // The order is by position, since an earlier jump of the clock may have stored future times.
      const [last] = await this.database.query<{ at: string }>(
        'select last_activity_at as at from throughline.sessions order by spoken_position desc limit 1',
      );
      this.clock = new SteadyClock(new Date(last?.at ?? Date.now()));
    }
    return this.clock.now();
  }

  /** Finds the runs that are queued, whose worker is gone, or that this node has dropped. */
  unattendedRuns(except: readonly string[]): Promise<{ id: string; epoch: number | null }[]> {
    return this.query(
      [runsTable],
      `select id, epoch
       from throughline.runs
       where status in ('QUEUED', 'RUNNING')
         and awaited_agent is null
         and (node_id is null or node_id = $1 or ($4 and node_id not in (${LIVE_NODES})))
         and id <> all ($2)
       order by position
       limit $3`,
      [this.leases.nodeId, except, WORK_BATCH, this.leases.mayJudgeOthers],
    );
  }

  async unfinishedErasures(except: readonly string[]): Promise<string[]> {
    const rows = await this.query<{ id: string }>(
      [erasuresTable],
      'select id from throughline.erasures where id <> all ($2) limit $1',
      [WORK_BATCH, except],
    );
    return rows.map(({ id }) => id);
  }

  /**
   * Takes a batch from each query whose tables are current, so that neither a lagging projection
   * nor a backlog of one kind delays the rest. `except` holds keys, as `keyOfTask` makes them.
   */
  async tasks(except: readonly string[]): Promise<TimerTask[]> {
    const batches = (await this.currentQueries()).map(
      ({ kind, text }) =>
        `(select '${kind}' as kind, id, "subjectId"
          from (${text}) as due (id, "subjectId")
          where '${kind} ' || id <> all ($5)
          limit ${WORK_BATCH})`,
    );
    // The first line gives each value its type, since the query that uses it may be left out.
    return this.database.query<TimerTask>(
      `with given as (select $1::text, $2::text, $3::boolean, $4::integer, $6::text)
       ${batches.join(' union all ')}`,
      [
        new Date().toISOString(),
        this.leases.nodeId,
        this.leases.mayJudgeOthers,
        MAX_UPLOAD_SECONDS,
        except,
        (await this.steadyNow()).toISOString(),
      ],
    );
  }

  private async currentQueries(): Promise<readonly TaskQuery[]> {
    const { position } = this.feed;
    if (this.tasksCurrentAt === position) return TASK_QUERIES;
    const current = await this.reader.currentAmong(TASK_TABLES);
    if (current.length === TASK_TABLES.length) this.tasksCurrentAt = position;
    return TASK_QUERIES.filter(({ tables }) => tables.every((it) => current.includes(it)));
  }

  /** While the log does not move, this takes a single statement, which keeps an idle node cheap. */
  private async query<Row extends object>(
    tables: readonly { name: string }[],
    text: string,
    values: readonly unknown[],
  ): Promise<Row[]> {
    const { position } = this.feed;
    if (this.current.get(text) !== position) await this.reader.caughtUp(tables);
    this.current.set(text, position);
    return this.database.query<Row>(text, values);
  }
}
