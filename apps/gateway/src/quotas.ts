import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { RateLimited, Unauthenticated, type Credential } from '#libs/contracts';
import { CredentialRevoked } from '#libs/identity';
import { MINUTE_MS } from '#libs/platform/concurrency';
import { Limits } from '#libs/settings';

const COUNTED_KEYS = 100_000;

/** A credential may exceed its principal's limit by this much, to revoke a flooding device. */
const RESERVE_PER_MINUTE = 60;

/** A device may hold a few links, since a new one arrives before the old is known to be gone. */
const MAX_PER_NAME = 4;

const RETRY_HELD_SECONDS = 5;

/** Counts for each key, in a window of one minute that begins with its first count. */
class MinuteCounter {
  private readonly counts = new LRUCache<string, { count: number }>({
    // With `max`, the cache would allocate all of its room at once.
    maxSize: COUNTED_KEYS,
    sizeCalculation: () => 1,
    ttl: MINUTE_MS,
  });

  /** Adds one, and returns the seconds to wait if the key is over the limit, or else 0. */
  count(key: string, limit: number): number {
    const counter = this.counts.get(key) ?? { count: 0 };
    if (counter.count === 0) this.counts.set(key, counter);
    counter.count += 1;
    return counter.count > limit ? Math.ceil(this.counts.getRemainingTTL(key) / 1000) || 1 : 0;
  }
}

/** Counts the connections that each principal holds open. Those with the same name count as one. */
class ConnectionCounter {
  private readonly held = new Map<string, Map<unknown, number>>();

  constructor(
    private readonly what: string,
    private readonly limit: number,
  ) {}

  /** Returns the function that releases the connection. */
  take(principalId: string, name: unknown): () => void {
    const own = this.held.get(principalId) ?? new Map<unknown, number>();
    if (own.has(name) ? own.get(name) === MAX_PER_NAME : own.size >= this.limit) {
      const detail = own.has(name)
        ? 'This device has too many links open.'
        : `This principal has ${this.limit} ${this.what} on this node, which is the limit.`;
      throw new RateLimited(detail, RETRY_HELD_SECONDS);
    }
    this.held.set(principalId, own.set(name, (own.get(name) ?? 0) + 1));
    return () => {
      const left = (own.get(name) ?? 0) - 1;
      if (left > 0) own.set(name, left);
      else own.delete(name);
      if (own.size === 0) this.held.delete(principalId);
    };
  }
}

/** Stops one principal from overloading a node. It counts in memory, so a refusal writes nothing. */
@Injectable()
export class Quotas {
  readonly streams: ConnectionCounter;
  readonly links: ConnectionCounter;
  private readonly requests = new MinuteCounter();
  private readonly wrongTokens = new MinuteCounter();

  constructor(private readonly limits: Limits) {
    this.streams = new ConnectionCounter('open streams', limits.streamsPerPrincipal);
    this.links = new ConnectionCounter('linked devices', limits.linksPerPrincipal);
  }

  /** Call this only after authentication, so that nobody can spend another principal's quota. */
  countRequest({ principalId, id }: Credential, { usesReserve = false } = {}): void {
    const { requestsPerMinute: limit } = this.limits;
    const seconds = this.requests.count(principalId, limit);
    if (seconds > 0 && !(usesReserve && this.requests.count(id, RESERVE_PER_MINUTE) === 0))
      throw new RateLimited(`This principal has made over ${limit} requests in a minute.`, seconds);
  }

  /** Chooses the error for a refused token. A revoked device always learns that it is revoked. */
  refusalFor(address: string, error: unknown): unknown {
    const isGuess = error instanceof Unauthenticated && !(error instanceof CredentialRevoked);
    const seconds = isGuess && this.wrongTokens.count(address, this.limits.failedSignInsPerMinute);
    return seconds ? new RateLimited('Too many wrong tokens from this address.', seconds) : error;
  }
}
