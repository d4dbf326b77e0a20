import { DeviceView } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { checkedId, sharedDeviceOf, type Grant } from '#libs/identity';
import { presenceTable } from '../presence/projection';
import { GetRow, ListRows } from '../row-queries';
import { scopesTable } from '../scopes/projection';
import { devicesTable } from './projection';

const FIELDS = `
  ${devicesTable.fieldsOf(DeviceView)},
  case when presence.online then 'online' else 'offline' end as presence,
  presence.online_since as "onlineSince",
  presence.last_seen_at as "lastSeenAt",
  scopes.granted as scopes,
  presence.tools as capabilities`;

const DEVICES = `
  throughline.devices
  join throughline.presence using (id)
  join throughline.scopes using (id)`;

export class ListDevices extends ListRows<DeviceView> {
  constructor(viewer: Grant, page: PageRequest) {
    super(page, 'oldest first', {
      tables: [devicesTable, presenceTable, scopesTable],
      text: `select devices.position, ${FIELDS}
             from ${DEVICES}
             where devices.principal_id = $1 and ($2::text is null or id = $2)`,
      values: [viewer.credential.principalId, sharedDeviceOf(viewer) ?? null],
    });
  }
}

export class GetDevice extends GetRow<DeviceView> {
  constructor(principalId: string, deviceId: string) {
    super('device', {
      tables: [devicesTable, presenceTable, scopesTable],
      text: `select ${FIELDS} from ${DEVICES} where id = $1 and devices.principal_id = $2`,
      values: [checkedId(deviceId, 'device'), principalId],
    });
  }
}
