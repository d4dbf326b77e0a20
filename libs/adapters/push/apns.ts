import { Notification, Provider } from '@parse/node-apn';
import type { ApnsConfig } from '#libs/settings';
import { DeadTarget, PUSH_LIFE_SECONDS, PushFailed, isUrgent, type Transport } from './transport';

export function apns(config: ApnsConfig): Transport<'apns'> {
  const { key, keyId, teamId, topic, address, port } = config;
  // Each provider connects on first use and renews its own token. Retrying is left to the outbox.
  const connect = (production: boolean): Provider =>
    new Provider({
      token: { key, keyId, teamId },
      production,
      connectionRetryLimit: 0,
      ...(address && { address }),
      ...(port && { port }),
    });
  const [production, development] = [connect(true), connect(false)];
  return {
    async send({ token, sandbox }, notification) {
      const push = new Notification({
        topic,
        pushType: 'alert',
        title: notification.title,
        sound: isUrgent(notification) ? 'default' : undefined,
        collapseId: notification.id,
        expiry: Math.floor(Date.now() / 1000) + PUSH_LIFE_SECONDS,
        payload: { notification },
      });
      const [failure] = (await (sandbox ? development : production).send(push, token)).failed;
      if (!failure) return;
      const status = Number(failure.status);
      const reason = /^\w{1,40}$/.exec(failure.response?.reason ?? '')?.[0] ?? 'no reason';
      if (status === 410 || reason === 'BadDeviceToken')
        throw new DeadTarget(`APNs answered ${status}: ${reason}.`);
      throw new PushFailed(status ? `APNs answered ${status}: ${reason}.` : 'APNs did not answer.');
    },
    async close() {
      await Promise.all([production.shutdown(), development.shutdown()]);
    },
  };
}
