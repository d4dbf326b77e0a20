import { Injectable } from '@nestjs/common';
import { Database, LIVE_NODES } from '#libs/eventing';
import { Wakeup } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';

const RELEASED = 'throughline_reservations';
const RETRY_MS = 1000;

export interface Amount {
  readonly tokens: number;
  readonly costMicros: number;
}

export interface Reservation extends Amount {
  readonly id: string;
  readonly principalId: string;
  /** This node or outside agent holds the reservation, which expires with its lease. */
  readonly holder: string;
}

/** Keeps a queue of reservations for each principal, which all nodes share. */
@Injectable()
export class Reservations {
  readonly released = new Wakeup();
  private isListening = false;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  /** Adding a reservation again changes nothing. */
  async add({ id, principalId, holder, tokens, costMicros }: Reservation): Promise<void> {
    if (!this.isListening) this.database.notifications.listen(RELEASED, this.released.notify);
    this.isListening = true;
    await this.database.transaction(async (sql) => {
      // Places are given out in commit order, so whoever sees a row sees all those before it.
      await sql.query('select pg_advisory_xact_lock(hashtext($1), hashtext($2))', [
        RELEASED,
        principalId,
      ]);
      await sql.query(
        `with abandoned as (
           delete from throughline.reservations
           where principal_id = $2 and made_at < now() - interval '1 hour'
             and holder not in (${LIVE_NODES})
         )
         insert into throughline.reservations (id, principal_id, holder, tokens, cost_micros)
         values ($1, $2, $3, $4, $5)
         on conflict (id) do nothing`,
        [id, principalId, holder, tokens, costMicros],
      );
    });
  }

  /** Maps the id of each live reservation to the sum of the reservations ahead of it. */
  async amountsAhead(principalId: string): Promise<Map<string, Amount>> {
    const rows = await this.database.query<Amount & { id: string }>(
      `select id,
              sum(tokens) over queue - tokens as tokens,
              sum(cost_micros) over queue - cost_micros as "costMicros"
       from throughline.reservations
       where principal_id = $1 and holder in (${LIVE_NODES})
       window queue as (order by place)`,
      [principalId],
    );
    return new Map(rows.map(({ id, ...ahead }) => [id, ahead]));
  }

  /** Retries in the background instead of throwing, since a leftover row would keep counting. */
  async release(id: string): Promise<void> {
    try {
      await this.database.query(
        `with released as (delete from throughline.reservations where id = $1 returning id)
         select pg_notify($2, '') from released`,
        [id, RELEASED],
      );
    } catch (error) {
      this.log.error('could not release a reservation', error);
      setTimeout(() => void this.release(id), RETRY_MS).unref();
    }
  }
}
