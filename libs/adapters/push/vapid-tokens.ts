import { createPrivateKey, type KeyObject } from 'node:crypto';
import { sign } from 'jsonwebtoken';
import { LRUCache } from 'lru-cache';
import type { Vapid } from './vapid';

/** Apple takes a token that lasts at most a day, and asks for at most one new token an hour. */
const LIFE_SECONDS = 12 * 60 * 60;
const REUSE_MS = 6 * 60 * 60 * 1000;

export class VapidTokens {
  private readonly byOrigin = new LRUCache<string, { token: string; signedAt: number }>({
    max: 1000,
  });
  private readonly key: KeyObject;

  constructor(private readonly vapid: Vapid) {
    const point = Buffer.from(vapid.publicKey, 'base64url');
    const [x, y] = [point.toString('base64url', 1, 33), point.toString('base64url', 33)];
    const key = { kty: 'EC', crv: 'P-256', x, y, d: vapid.privateKey };
    this.key = createPrivateKey({ format: 'jwk', key });
  }

  authorizationFor(endpoint: string): string {
    return `vapid t=${this.tokenFor(new URL(endpoint).origin)}, k=${this.vapid.publicKey}`;
  }

  private tokenFor(audience: string): string {
    // A token expires by the wall clock. The cache's own clock stops while a machine sleeps.
    const known = this.byOrigin.get(audience);
    if (known && Date.now() - known.signedAt < REUSE_MS) return known.token;
    const token = sign({}, this.key, {
      algorithm: 'ES256',
      audience,
      subject: this.vapid.subject,
      expiresIn: LIFE_SECONDS,
      noTimestamp: true,
    });
    this.byOrigin.set(audience, { token, signedAt: Date.now() });
    return token;
  }
}
