import { DeliveryView } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { kindsReadWith } from '#libs/features/notifications';
import type { Grant } from '#libs/identity';
import { devicesTable } from '../devices/projection';
import { noticesTable } from '../notices/projection';
import { ListRows } from '../row-queries';
import { sessionsVisibleTo } from '../sessions/visibility';
import { deliveriesTable } from './projection';

export class ListDeliveries extends ListRows<DeliveryView> {
  constructor(viewer: Grant, deviceId: string, page: PageRequest) {
    const visible = sessionsVisibleTo(viewer);
    const session = '(select session_id from throughline.notices where id = notification_id)';
    super(page, 'newest first', {
      tables: [deliveriesTable, devicesTable, noticesTable, ...visible.tables],
      text: `select deliveries.position, ${deliveriesTable.fieldsOf(DeliveryView)}
             from throughline.deliveries join throughline.devices on devices.id = device_id
             where device_id = $1 and principal_id = $2 and deliveries.kind = any ($3)
               and (deliveries.kind = 'test' or ${visible.on(session, '$4')})`,
      values: [
        deviceId,
        viewer.credential.principalId,
        kindsReadWith(viewer.scopes),
        visible.value,
      ],
    });
  }
}
