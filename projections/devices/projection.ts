import type { DeviceView } from '#libs/contracts';
import { Table, insert, update, type Projection } from '#libs/eventing';
import { devices } from '#libs/identity';

interface DeviceRow extends Omit<
  DeviceView,
  'presence' | 'onlineSince' | 'lastSeenAt' | 'scopes' | 'capabilities'
> {
  principalId: string;
  position: string;
}

export const devicesTable = new Table<DeviceRow>(
  'devices',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    name: 'json',
    slug: 'text',
    kind: 'text',
    enrolledBy: 'text',
    enrolledAt: 'text',
    status: 'text',
    manager: 'boolean',
    shared: 'boolean',
    roles: 'jsonb',
  },
  ['(principal_id, position)'],
);

export const devicesProjection: Projection<DeviceRow> = {
  table: devicesTable,
  version: 2,
  changeFor(envelope) {
    const event = devices.events.read(envelope);
    if (event?.type === 'device.revoked')
      return update<DeviceRow>(event.data.deviceId, { status: 'revoked' });
    if (event?.type === 'device.shared')
      return update<DeviceRow>(event.data.deviceId, { shared: true, manager: false, roles: [] });
    if (event?.type !== 'device.registered') return undefined;
    const { deviceId: id, shared = false, ...device } = event.data;
    const { position, at: enrolledAt } = event;
    return insert<DeviceRow>({ ...device, id, position, enrolledAt, shared, status: 'active' });
  },
};
