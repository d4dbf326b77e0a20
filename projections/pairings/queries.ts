import { Injectable } from '@nestjs/common';
import { PairingView } from '#libs/contracts';
import { Reader, type PageRequest } from '#libs/eventing';
import type { PairedSenders, PairedSender } from '#libs/features/surfaces';
import { devicesTable } from '../devices/projection';
import { ListRows } from '../row-queries';
import { pairingsTable, type PairingRow } from './projection';

export class ListPairings extends ListRows<PairingView> {
  constructor(principalId: string, deviceId: string, page: PageRequest) {
    super(page, 'oldest first', {
      tables: [pairingsTable, devicesTable],
      text: `select pairings.position, ${pairingsTable.fieldsOf(PairingView.omit({ status: true }))},
                    case devices.status when 'active' then pairings.status else 'revoked' end as status
             from throughline.pairings join throughline.devices on devices.id = device_id
             where device_id = $1 and principal_id = $2`,
      values: [deviceId, principalId],
    });
  }
}

@Injectable()
export class PairingQueries implements PairedSenders {
  constructor(private readonly reader: Reader) {}

  async of(deviceId: string): Promise<PairedSender[]> {
    const rows = await this.reader.query<PairingRow>(
      [pairingsTable],
      `select ${pairingsTable.fields} from throughline.pairings
        where device_id = $1 and status = 'active' order by position`,
      [deviceId],
    );
    return rows.map(({ id, sender, pairedAt }) => ({
      pairingId: id,
      channelId: sender.id,
      pairedAt,
    }));
  }
}
