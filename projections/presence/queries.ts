import { Injectable } from '@nestjs/common';
import { Reader } from '#libs/eventing';
import { DeviceOffers, type OfferingDevice } from '#libs/tools';
import { devicesTable } from '../devices/projection';
import { scopesTable } from '../scopes/projection';
import { presenceTable } from './projection';

@Injectable()
export class PresentDeviceOffers extends DeviceOffers {
  constructor(private readonly reader: Reader) {
    super();
  }

  of(principalId: string, which: 'attached' | 'all'): Promise<OfferingDevice[]> {
    return this.reader.query(
      [presenceTable, devicesTable, scopesTable],
      `select id, devices.slug, scopes.effective as scopes, presence.tools
       from throughline.devices
       join throughline.presence using (id)
       join throughline.scopes using (id)
       where devices.principal_id = $1 and devices.status = 'active' and (presence.online or $2)
       order by devices.slug`,
      [principalId, which === 'all'],
    );
  }
}
