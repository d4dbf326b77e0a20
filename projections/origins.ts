import { NotFound, type NamedOrigin } from '#libs/contracts';
import type { Grant } from '#libs/identity';
import { devicesTable } from './devices/projection';
import { keysTable } from './keys/projection';
import { pairingsTable, type PairingRow } from './pairings/projection';
import { GetRow } from './row-queries';
import { schedulesTable } from './schedules/projection';

interface Row extends Pick<NamedOrigin, 'kind' | 'deviceKind'> {
  /** The query selects a whole sender, since PostgreSQL cannot look into JSON that holds a NUL. */
  readonly label: string | PairingRow['sender'];
}

/** Names the key, device, pairing or schedule that a message or an approval came from. */
export class GetOrigin extends GetRow<NamedOrigin> {
  constructor(viewer: Grant, id: string) {
    if (!/^\w+$/.test(id)) throw new NotFound('origin');
    super('origin', {
      tables: [devicesTable, keysTable, pairingsTable, schedulesTable],
      text: `select 'device' as kind, name as label, kind as "deviceKind"
               from throughline.devices where id = $1 and principal_id = $2
             union all
             select 'key', name, null
               from throughline.keys where id = $1 and principal_id = $2
             union all
             select 'schedule', title, null
               from throughline.schedules where id = $1 and principal_id = $2 and not $3
             union all
             select 'pairing', sender, devices.kind
               from throughline.pairings join throughline.devices on devices.id = device_id
              where pairings.id = $1 and principal_id = $2`,
      values: [id, viewer.credential.principalId, viewer.sharedSince !== undefined],
      itemOf({ kind, label, deviceKind }: Row) {
        const name = typeof label === 'string' ? label : (label.name ?? label.id);
        return { kind, id, name, deviceKind };
      },
    });
  }
}
