import { Webhook } from 'standardwebhooks';
import type { AddressGuard } from './address-guard';
import { post } from './http';
import type { Transport } from './transport';

/** The request follows the Standard Webhooks specification. */
export function webhook(guard: AddressGuard): Transport<'webhook'> {
  return {
    send({ url, secret }, data, signal) {
      const body = JSON.stringify({ type: `notification.${data.kind}`, timestamp: data.at, data });
      const now = new Date();
      const headers = {
        'content-type': 'application/json',
        'webhook-id': data.id,
        'webhook-timestamp': Math.floor(now.getTime() / 1000),
        'webhook-signature': new Webhook(secret).sign(data.id, now, body),
      };
      return post(guard, { url, headers, body, gone: [410] }, signal);
    },
  };
}
