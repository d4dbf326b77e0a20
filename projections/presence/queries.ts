import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { merge } from 'rxjs';
import { LiveFeed, Reader } from '#libs/eventing';
import { devices, principals } from '#libs/identity';
import { jsonBytes } from '#libs/platform/json';
import type { DeviceOffers, OfferingDevice } from '#libs/sessions';
import { devicesTable } from '../devices/projection';
import { scopesTable } from '../scopes/projection';
import { presenceTable } from './projection';

const CACHE_BYTES = 32 * 1024 * 1024;
const ENTRY_BYTES = 1024;

/**
 * Every session that opens needs the devices' tools. The answer is cached until the feed reports a
 * change to the principal's devices, so that opening need not wait for the projector.
 */
@Injectable()
export class PresenceQueries implements DeviceOffers {
  private readonly answers = new LRUCache<string, Promise<OfferingDevice[]>>({
    maxSize: CACHE_BYTES,
  });

  constructor(
    private readonly reader: Reader,
    private readonly feed: LiveFeed,
  ) {
    merge(feed.ofKind(devices.events), feed.ofKind(principals.events)).subscribe(
      ({ principalId }) => this.answers.delete(principalId ?? ''),
    );
  }

  async of(principalId: string): Promise<OfferingDevice[]> {
    const known = (await this.feed.catchesUp()) && this.answers.get(principalId);
    if (known) return known;
    const answer = this.read(principalId);
    this.answers.set(principalId, answer, { size: 1 });
    const offers = await answer.catch((error: unknown) => {
      this.answers.delete(principalId);
      throw error;
    });
    // Unless the entry was invalidated meanwhile, it is stored again with its real size.
    if (this.answers.peek(principalId) === answer)
      this.answers.set(principalId, Promise.resolve(offers), {
        size: ENTRY_BYTES + jsonBytes(offers),
      });
    return offers;
  }

  private read(principalId: string): Promise<OfferingDevice[]> {
    return this.reader.query(
      [presenceTable, devicesTable, scopesTable],
      `select id, devices.slug, scopes.effective as scopes, presence.tools, online as "isAttached",
              last_seen_at as "lastSeenAt"
       from throughline.devices
       join throughline.presence using (id)
       join throughline.scopes using (id)
       where devices.principal_id = $1 and devices.status = 'active'
       order by devices.slug`,
      [principalId],
    );
  }
}
