import { Injectable } from '@nestjs/common';
import { Reader } from '#libs/eventing';
import type { PushProgress, Delivery } from '#libs/features/notifications';
import { deliveriesTable } from '../deliveries/projection';
import { outboxTable } from './projection';

type Progress = Awaited<ReturnType<PushProgress['of']>>;

export interface PendingDelivery extends Delivery {
  readonly id: string;
  readonly dueAt: string;
}

@Injectable()
export class PendingDeliveries {
  constructor(private readonly reader: Reader) {}

  /**
   * Returns a few deliveries for each device, so that no backlog hides another's. Those that are
   * due come first, newest notice first, and then those that fall due soonest.
   */
  next(perDevice: number, now: Date, except: readonly string[]): Promise<PendingDelivery[]> {
    return this.reader.query(
      [outboxTable],
      `select ${outboxTable.fields}
         from (select *, row_number() over (partition by device_id
                                            order by greatest(due_at, $2), id desc) as place
                 from throughline.outbox
                where due_at is not null and id <> all ($3)) as outbox
        where place <= $1
        order by place`,
      [perDevice, now.toISOString(), except],
    );
  }
}

@Injectable()
export class OutboxQueries implements PushProgress {
  constructor(private readonly reader: Reader) {}

  async of(noticeId: string, sessionId: string): Promise<Progress> {
    const [progress = { isDelivered: false, isUntried: false }] = await this.reader.query<Progress>(
      [deliveriesTable, outboxTable],
      `select exists (select from throughline.deliveries
                       where notification_id = $1 and status = 'delivered') as "isDelivered",
              exists (select from throughline.outbox
                       where session_id = $2 and due_at = notice ->> 'at') as "isUntried"`,
      [noticeId, sessionId],
    );
    return progress;
  }
}
