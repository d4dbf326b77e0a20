import type { Order } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { checkedId, type Grant } from '#libs/identity';
import { ListRows } from '../row-queries';
import { sessionsVisibleTo } from './visibility';

export interface Choice<Status> {
  readonly sessionId?: string;
  readonly status?: Status;
  readonly order?: Order;
}

interface Source {
  /** The first is the table to list. The others are those that `fields` reads too. */
  readonly tables: readonly [{ name: string }, ...{ name: string }[]];
  readonly fields: string;
}

/** Lists things that have a status and belong to a session, from the sessions that the viewer sees. */
export class RowsInSessions<Item> extends ListRows<Item> {
  constructor(
    viewer: Grant,
    { sessionId, status, order }: Choice<string> & { readonly order: Order },
    page: PageRequest,
    { tables, fields }: Source,
  ) {
    const visible = sessionsVisibleTo(viewer);
    super(page, `${order} first`, {
      tables: [...tables, ...visible.tables],
      ordering: order,
      text: `select position, ${fields}
             from throughline.${tables[0].name}
             where principal_id = $1
               and ($2::text is null or session_id = $2)
               and ($3::text is null or status = $3)
               and ${visible.on('session_id', '$4')}`,
      values: [
        viewer.credential.principalId,
        sessionId === undefined ? null : checkedId(sessionId, 'session'),
        status ?? null,
        visible.value,
      ],
    });
  }
}
