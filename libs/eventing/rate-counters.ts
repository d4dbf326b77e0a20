import type { Sql } from './database/database';

interface Count {
  readonly count: number;
  readonly secondsLeft: number;
}

/** A window that ends far later than it could have was opened while the clock was ahead. */
const IS_OPEN = 'expires_at between now() and now() + 2 * make_interval(secs => $2)';

/** Counts per key in fixed windows. All nodes share the counts. */
export class RateCounters {
  constructor(private readonly sql: Sql) {}

  async increment(key: string, windowSeconds: number): Promise<Count> {
    await this.sql.query(
      `delete from throughline.rate_counters
       where expires_at <= now() or (key = $1 and not (${IS_OPEN}))`,
      [key, windowSeconds],
    );
    const [counter] = await this.sql.query<Count>(
      `insert into throughline.rate_counters as counter (key, count, expires_at)
       values ($1, 1, now() + make_interval(secs => $2))
       on conflict (key) do update set count = counter.count + 1
       returning count, ceil(extract(epoch from expires_at - now()))::int as "secondsLeft"`,
      [key, windowSeconds],
    );
    if (!counter) throw new Error('An upsert returned no row.');
    return counter;
  }

  async isCounting(key: string, windowSeconds: number): Promise<boolean> {
    const rows = await this.sql.query(
      `select from throughline.rate_counters where key = $1 and ${IS_OPEN}`,
      [key, windowSeconds],
    );
    return rows.length > 0;
  }

  async decrement(key: string): Promise<void> {
    await this.sql.query('update throughline.rate_counters set count = count - 1 where key = $1', [
      key,
    ]);
  }
}
