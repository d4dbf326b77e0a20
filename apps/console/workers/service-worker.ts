// Caches the console's own files, so that it starts without a network, and shows push
// notifications. It never sees the token, and stores no answer of the API.
import type { Schemas } from 'throughline/client';
import type { OpenRequest } from './messages';

declare const self: ServiceWorkerGlobalScope;
/** The build prepends this list to the script. */
declare const BUILT_FILES: readonly string[];

const CACHE = 'throughline';
const addressOf = (file: string): string => new URL(file, self.registration.scope).href;
const PAGE = addressOf('./');
const FILES = ['icon.svg', ...BUILT_FILES].map(addressOf);

self.addEventListener('install', (event) => {
  event.waitUntil(cacheFiles().then(() => self.skipWaiting()));
});

self.addEventListener('activate', (event) => {
  event.waitUntil(self.clients.claim());
});

self.addEventListener('fetch', (event) => {
  const { request } = event;
  const [address = ''] = request.url.split('#');
  if (address === PAGE) event.respondWith(newestPage(request));
  else if (FILES.includes(address))
    event.respondWith(
      caches.match(address, { ignoreVary: true }).then((cached) => cached ?? fetch(request)),
    );
});

self.addEventListener('push', (event) => {
  const { id, title, link } = event.data?.json() as Schemas['Notification'];
  // We keep only the fragment, because the browser may know the server by another name than its
  // public one.
  const data: OpenRequest = { hash: new URL(link).hash };
  event.waitUntil(
    self.registration.showNotification(title, { tag: id, icon: addressOf('icon-192.png'), data }),
  );
});

self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(openTab(event.notification.data as OpenRequest));
});

async function cacheFiles(): Promise<void> {
  const cache = await caches.open(CACHE);
  const wanted = [PAGE, ...FILES];
  await cache.addAll(wanted);
  for (const request of await cache.keys())
    if (!wanted.includes(request.url)) await cache.delete(request);
}

async function newestPage(request: Request): Promise<Response> {
  const answer = await fetch(request).catch(() => undefined);
  if (answer && answer.status < 500) return answer;
  return (await caches.match(PAGE, { ignoreVary: true })) ?? answer ?? Response.error();
}

async function openTab(request: OpenRequest): Promise<void> {
  const tabs = await self.clients.matchAll({ type: 'window' });
  // A tab reports the address that it was loaded from, which may be an enrolment link.
  const tab = tabs.find(({ url }) => [PAGE, addressOf('enroll')].includes(url.split('#')[0] ?? ''));
  tab?.postMessage(request);
  await (tab ? tab.focus() : self.clients.openWindow(PAGE + request.hash));
}
