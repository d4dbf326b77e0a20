import { z } from 'zod';
import { DeliveryView, declareStream, event, id, instant, type EventOf } from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';
import type { Notice } from './notice';

const attempt = {
  deviceId: id,
  ...DeliveryView.pick({ notificationId: true, kind: true, pairingId: true, attempts: true }).shape,
};

const NOTIFICATION_STREAM = declareStream(
  'notification-<id>',
  'It holds the deliveries of one notice. The id is that of the event, or the note, which raised the notice.',
  {
    'notification.test_requested': event('Somebody asked for a test push to the device.', {
      notificationId: id,
      deviceId: id,
    }),
    'notification.delivered': event(
      "The device's push transport, or the pairing's chat, took the notice.",
      attempt,
    ),
    'notification.failed': event('An attempt failed, and will be repeated.', {
      ...attempt,
      detail: z.string(),
      retryAt: instant,
    }),
    'notification.dropped': event('The delivery was given up.', { ...attempt, detail: z.string() }),
  },
);

export type NotificationEvent = EventOf<typeof NOTIFICATION_STREAM>;

const FIRST_DELAY_MS = 3000;
const LONGEST_DELAY_MS = 60 * 60 * 1000;

/** A recipient is a device with a push transport, or the private chat of a surface's pairing. */
export interface Recipient {
  readonly deviceId: string;
  readonly pairingId: string | null;
}

export interface Delivery extends Recipient {
  readonly principalId: string;
  readonly notice: Notice;
}

export type Result =
  | { readonly status: 'delivered' }
  | { readonly status: 'failed'; readonly detail: string; readonly retryAfterSeconds?: number }
  | { readonly status: 'dropped'; readonly detail: string; readonly wasTried?: boolean };

/** Holds each delivery that has begun, by its key. A delivery without `retryAt` is settled. */
type Deliveries = Readonly<
  Record<string, { readonly attempts: number; readonly retryAt: string | null }>
>;

/** A notice has a stream only once there is somebody to deliver it to. */
export const notifications: Aggregate<Deliveries, NotificationEvent> = {
  category: 'notification',
  foldVersion: 1,
  events: new Catalogue(NOTIFICATION_STREAM),
  evolve(deliveries = {}, { type, data }) {
    if (type === 'notification.test_requested') return deliveries;
    const retryAt = type === 'notification.failed' ? data.retryAt : null;
    const key = deliveryKey(data.notificationId, data);
    return { ...deliveries, [key]: { attempts: data.attempts, retryAt } };
  },
};

export function deliveryKey(notificationId: string, { deviceId, pairingId }: Recipient): string {
  return `${notificationId} ${pairingId ?? deviceId}`;
}

export function isDue(deliveries: Deliveries | undefined, delivery: Delivery, now: Date): boolean {
  const entry = deliveries?.[deliveryKey(delivery.notice.id, delivery)];
  return !entry || (entry.retryAt !== null && msUntilRetry(entry.retryAt, now) <= 0);
}

/** A wait longer than any that we set means that the clock was set back, so it counts as over. */
export function msUntilRetry(retryAt: string, now: Date): number {
  const ms = Date.parse(retryAt) - now.getTime();
  return ms > LONGEST_DELAY_MS ? 0 : ms;
}

/** A delivery is settled once. Until then, each failure triples the wait. */
export function recordAttempt(
  deliveries: Deliveries | undefined,
  delivery: Delivery,
  result: Result,
  now: Date,
): NotificationEvent[] {
  const { notice, deviceId, pairingId } = delivery;
  const before = deliveries?.[deliveryKey(notice.id, delivery)];
  if (before?.retryAt === null) return [];
  const earlier = before?.attempts ?? 0;
  const attempts = earlier + (result.status !== 'dropped' || result.wasTried ? 1 : 0);
  const entry = { notificationId: notice.id, kind: notice.kind, deviceId, pairingId, attempts };
  if (result.status === 'delivered') return [{ type: 'notification.delivered', data: entry }];
  const { detail } = result;
  if (result.status === 'dropped')
    return [{ type: 'notification.dropped', data: { ...entry, detail } }];
  const delayMs = Math.max(FIRST_DELAY_MS * 3 ** earlier, (result.retryAfterSeconds ?? 0) * 1000);
  const retryAt = new Date(now.getTime() + Math.min(delayMs, LONGEST_DELAY_MS)).toISOString();
  return [{ type: 'notification.failed', data: { ...entry, detail, retryAt } }];
}
