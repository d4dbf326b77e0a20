import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { Reader, type Listing, type PageRequest } from '#libs/eventing';
import type { Grant } from '#libs/identity';
import { kindsReadWith } from '#libs/notifications';
import type { DeliveryView } from '#libs/protocol';
import { devicesTable } from '../devices/projection';
import { deliveriesTable, type DeliveryRow } from './projection';

export class ListDeliveries extends Query<Listing<DeliveryView>> {
  constructor(
    readonly reader: Grant,
    readonly deviceId: string,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ListDeliveries)
export class ListDeliveriesHandler implements IQueryHandler<ListDeliveries> {
  constructor(private readonly reader: Reader) {}

  execute({ reader, deviceId, page }: ListDeliveries): Promise<Listing<DeliveryView>> {
    return this.reader.list(
      [deliveriesTable, devicesTable],
      page,
      `select ${deliveriesTable.fields}
         from throughline.deliveries join throughline.devices on devices.id = device_id
        where device_id = $3 and principal_id = $4 and deliveries.kind = any ($5)
          and ($1::text is null or deliveries.position < $1)
        order by deliveries.position desc limit $2`,
      [deviceId, reader.credential.principalId, kindsReadWith(reader.scopes)],
      ({ id: _id, deviceId: _deviceId, position: _position, ...view }: DeliveryRow) => view,
    );
  }
}
