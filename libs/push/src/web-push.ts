import { generateRequestDetails } from 'web-push';
import type { Guard } from './guard';
import { post } from './http';
import type { Targets } from './targets';
import { PUSH_LIFE_SECONDS, isUrgent, type Transport } from './transport';

/** Who sends, by RFC 8292. The keys are in base64url. */
export interface Vapid {
  readonly subject: string;
  readonly publicKey: string;
  readonly privateKey: string;
}

export function webPush(guard: Guard, vapidDetails: Vapid): Transport<Targets['webpush']> {
  return {
    send({ subscription }, notification, signal) {
      const { headers, body } = generateRequestDetails(subscription, JSON.stringify(notification), {
        vapidDetails,
        TTL: PUSH_LIFE_SECONDS,
        urgency: isUrgent(notification) ? 'high' : 'normal',
        topic: notification.id.replaceAll('-', ''),
      });
      const { Authorization: authorization, ...rest } = headers;
      return post(
        guard,
        { url: subscription.endpoint, headers: { ...rest, authorization }, body, gone: [404, 410] },
        signal,
      );
    },
  };
}
