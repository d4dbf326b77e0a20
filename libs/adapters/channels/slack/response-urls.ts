import { LRUCache } from 'lru-cache';
import { SEND_TIMEOUT_MS } from '../channel';
import type { Address } from '../inbound';

/** Slack allows this many uses of one URL. */
const MAX_USES = 5;
/**
 * Slack allows half an hour. But it neither keeps nor announces an ephemeral message, so one is
 * seen only while the user is still waiting for it.
 */
const USABLE_MS = 60_000;

/**
 * The response URL of each user's latest slash command in each channel. Whoever has one can post
 * with it, so they are kept in memory and never stored.
 */
export class ResponseUrls {
  private readonly latest = new LRUCache<string, { readonly url: string; uses: number }>({
    max: 1000,
    ttl: USABLE_MS,
    ttlResolution: 0,
  });

  remember(asker: Address, url: string): void {
    // Slack repeats a command that was not acknowledged in time.
    if (this.latest.get(keyOf(asker))?.url !== url) this.latest.set(keyOf(asker), { url, uses: 0 });
  }

  /** Shows the message only to that user. Returns false if it must be sent in another way. */
  async respond(asker: Address, message: { readonly text: string }): Promise<boolean> {
    const command = this.latest.get(keyOf(asker));
    if (!command || (command.uses += 1) > MAX_USES) return false;
    const response = await fetch(command.url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ ...message, response_type: 'ephemeral' }),
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    }).catch(() => undefined);
    await response?.body?.cancel().catch(() => undefined);
    const isAccepted = response?.ok ?? false;
    // After a failure, the remaining parts also go the other way, so that the answer stays together.
    if (!isAccepted) command.uses = MAX_USES;
    return isAccepted;
  }
}

function keyOf({ channel, thread, user }: Address): string {
  return [channel, thread, user].join(' ');
}
