import type { NotificationView } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { kindsReadWith, notificationOf } from '#libs/features/notifications';
import type { Grant } from '#libs/identity';
import { ListRows } from '../row-queries';
import { sessionsVisibleTo } from '../sessions/visibility';
import { noticesTable, type NoticeRow } from './projection';

export class ListNotifications extends ListRows<NotificationView> {
  constructor(viewer: Grant, baseUrl: string, page: PageRequest, kind?: string) {
    const visible = sessionsVisibleTo(viewer);
    super(page, 'newest first', {
      tables: [noticesTable, ...visible.tables],
      text: `select ${noticesTable.fields}
             from throughline.notices
             where principal_id = $1 and kind = any ($2)
               and ($3::text is null or coalesce(for_device_id, $3) = $3)
               and ${visible.on('session_id', '$4')}`,
      values: [
        viewer.credential.principalId,
        kindsReadWith(viewer.scopes).filter((it) => it === (kind ?? it)),
        viewer.credential.kind === 'key' ? null : viewer.credential.id,
        visible.value,
      ],
      itemOf: (row: NoticeRow) => notificationOf(row, baseUrl),
    });
  }
}
