import { filter, merge, type Observable } from 'rxjs';
import type { LiveFeed } from '#libs/eventing';
import { devices, principals, senders } from '#libs/identity';

export function credentialEvents(feed: LiveFeed, types: readonly string[]): Observable<unknown> {
  return merge(
    feed.ofKind(devices.events),
    feed.ofKind(principals.events),
    feed.ofKind(senders.events),
  ).pipe(filter(({ type }) => types.includes(type)));
}
