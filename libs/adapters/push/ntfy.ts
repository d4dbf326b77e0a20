import type { AddressGuard } from './address-guard';
import { post } from './http';
import { isUrgent, type Transport } from './transport';

export function ntfy(guard: AddressGuard): Transport<'ntfy'> {
  return {
    send({ url, token }, notification, signal) {
      const { id, title, link } = notification;
      const headers = {
        title,
        click: link,
        priority: isUrgent(notification) ? 'high' : 'default',
        // A repeated push replaces the first one on the phone.
        'x-sequence-id': id,
        ...(token && { authorization: `Bearer ${token}` }),
      };
      return post(guard, { url, headers, body: link, gone: [410] }, signal);
    },
  };
}
