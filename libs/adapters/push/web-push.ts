import { generateRequestDetails } from 'web-push';
import type { AddressGuard } from './address-guard';
import { post } from './http';
import { PUSH_LIFE_SECONDS, isUrgent, type Transport } from './transport';
import type { Vapid } from './vapid';
import { VapidTokens } from './vapid-tokens';

export function webPush(guard: AddressGuard, vapid: Vapid): Transport<'webpush'> {
  const tokens = new VapidTokens(vapid);
  return {
    send({ subscription }, notification, signal) {
      const { headers, body } = generateRequestDetails(subscription, JSON.stringify(notification), {
        TTL: PUSH_LIFE_SECONDS,
        urgency: isUrgent(notification) ? 'high' : 'normal',
        topic: notification.id.replaceAll('-', ''),
      });
      const url = subscription.endpoint;
      const signed = { ...headers, authorization: tokens.authorizationFor(url) };
      return post(guard, { url, headers: signed, body, gone: [404, 410] }, signal);
    },
  };
}
