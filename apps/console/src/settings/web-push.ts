import type { Client, Schemas } from 'throughline/client';

export function whyUnavailable(): string | undefined {
  if (!isSecureContext) return 'Notifications need the console to be served over HTTPS.';
  if (!('PushManager' in globalThis))
    return 'This browser does not support push. On an iPhone, add the console to the home screen, and open it from there.';
  return Notification.permission === 'denied'
    ? "Notifications are blocked for this site. Allow them in the browser's settings."
    : undefined;
}

/** Push is on only if both the server and this browser have the subscription. */
export async function readSettings(
  client: Client,
  id: string,
): Promise<Schemas['Push'] & { isOn: boolean }> {
  const push = await client.request('get', '/v1/devices/{id}/push', { id });
  const isOn = push.transport === 'webpush' && !whyUnavailable() && (await subscription()) !== null;
  return { ...push, isOn };
}

async function subscription(): Promise<PushSubscription | null> {
  return (
    (await (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription()) ?? null
  );
}

export async function turnOn(client: Client, id: string): Promise<void> {
  // Safari asks for permission only during the tap itself, so we await nothing before this.
  if ((await Notification.requestPermission()) !== 'granted')
    throw new Error('The browser did not allow notifications.');
  const { webPushKey } = await client.request('get', '/v1/push');
  const { pushManager } = await navigator.serviceWorker.ready;
  // An earlier subscription may be dead, or bound to the key of an earlier deployment.
  await (await subscription())?.unsubscribe();
  const { endpoint = '', keys: { p256dh = '', auth = '' } = {} } = (
    await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: webPushKey })
  ).toJSON();
  await client.request('put', '/v1/devices/{id}/push', {
    id,
    body: { transport: 'webpush', subscription: { endpoint, keys: { p256dh, auth } } },
  });
}

export async function turnOff(client: Client, id: string): Promise<void> {
  await client.request('delete', '/v1/devices/{id}/push', { id });
  await (await subscription())?.unsubscribe();
}
