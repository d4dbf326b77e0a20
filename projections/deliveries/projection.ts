import type { DeliveryView } from '#libs/contracts';
import { Table, type Projection } from '#libs/eventing';
import { deliveryKey, notifications } from '#libs/features/notifications';

/** A row records one delivery to a device. It holds no content, so erasure leaves it. */
interface DeliveryRow extends DeliveryView {
  id: string;
  deviceId: string;
  /** This is the position of the delivery's first event. */
  position: string;
}

export const deliveriesTable = new Table<DeliveryRow>(
  'deliveries',
  {
    id: 'text',
    deviceId: 'text',
    position: 'text',
    notificationId: 'text',
    kind: 'text',
    pairingId: 'text',
    status: 'text',
    attempts: 'integer',
    detail: 'json',
    retryAt: 'text',
    at: 'text',
  },
  ['(device_id, position)', '(notification_id)'],
);

const STATUS_AFTER = {
  'notification.delivered': 'delivered',
  'notification.failed': 'retrying',
  'notification.dropped': 'dropped',
} as const;

export const deliveriesProjection: Projection<DeliveryRow> = {
  table: deliveriesTable,
  version: 2,
  changeFor(envelope) {
    const event = notifications.events.read(envelope);
    if (!event || event.type === 'notification.test_requested') return undefined;
    const { type, data, at, position } = event;
    const id = deliveryKey(data.notificationId, data);
    const row = { id, detail: null, retryAt: null, ...data, status: STATUS_AFTER[type], at };
    return { group: id, apply: ([before]) => [{ ...row, position: before?.position ?? position }] };
  },
};
