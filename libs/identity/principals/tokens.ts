import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Credential } from '#libs/contracts';
import { ID_PATTERN } from './ids';

const TOKEN = new RegExp(`^tl([kd])_(${ID_PATTERN})_(${ID_PATTERN})_[0-9a-f]{64}$`);

/** A token names its credential, so it leads straight to its stream. Only its hash is stored. */
export function mintToken(
  { kind, id, principalId }: Credential,
  secret = randomBytes(32).toString('hex'),
): { token: string; tokenHash: string } {
  const prefix = kind === 'key' ? 'tlk' : 'tld';
  const token = `${prefix}_${principalId}_${id}_${secret}`;
  return { token, tokenHash: hash('sha256', token) };
}

export function credentialNamedBy(token: string): Credential | undefined {
  const [, letter, principalId, id] = TOKEN.exec(token) ?? [];
  if (!principalId || !id) return undefined;
  return { kind: letter === 'k' ? 'key' : 'device', id, principalId };
}

export function tokenMatches(token: string, tokenHash: string): boolean {
  return timingSafeEqual(hash('sha256', token, 'buffer'), Buffer.from(tokenHash, 'hex'));
}
