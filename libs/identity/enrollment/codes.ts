import { randomBytes } from 'node:crypto';
import { Conflict, type Credential } from '#libs/contracts';
import { digestOf } from '#libs/platform/json';
import type { DeploymentKey } from '#libs/settings';
import { derivedId, newId } from '../principals/ids';

/** Crockford's base 32 leaves out the letters that people confuse. */
const ALPHABET = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';

/** A code has 60 bits, written as three groups of four characters. */
function codeOf(bytes: Buffer): string {
  const letters = Array.from(bytes, (byte) => ALPHABET.charAt(byte % ALPHABET.length)).join('');
  return [0, 4, 8].map((at) => letters.slice(at, at + 4)).join('-');
}

/** No code is stored, so the repeat of a request derives its code again, with the deployment key. */
export function codeFor(
  purpose: string,
  issuer: Credential,
  idempotencyKey: string | undefined,
  key: DeploymentKey,
): string {
  if (idempotencyKey === undefined) return codeOf(randomBytes(12));
  const hash = key.keyedHash(`code for ${purpose}`, `${issuer.id}\n${idempotencyKey}`);
  return codeOf(Buffer.from(hash, 'hex'));
}

/** A repeat that finds its code already issued must ask for the same thing. */
export function assertSameRequest(earlier: unknown, repeated: unknown): void {
  if (digestOf(earlier) !== digestOf(repeated))
    throw new Conflict('idempotency_key_reused', 'This key was used for another code.');
}

/** The hash is keyed, so that nobody who has only the log can search for the code. */
export function enrollmentIdOf(code: string, key: DeploymentKey): string {
  return key.keyedHash('enrollment', plainCode(code));
}

/**
 * Derives the device that a redemption makes. Whoever repeats both the code and the idempotency key
 * gets the same id and secret again, so neither the key nor the token is stored.
 */
export function deviceFor(
  code: string,
  idempotencyKey: string | undefined,
  key: DeploymentKey,
): { deviceId: string; secret?: string } {
  if (idempotencyKey === undefined) return { deviceId: newId() };
  const redemption = `${plainCode(code)}\n${idempotencyKey}`;
  return {
    deviceId: derivedId(key.keyedHash('enrolled device', redemption)),
    secret: key.keyedHash('enrolled token', redemption),
  };
}

/** Normalises case, spaces, dashes and the letters that look like digits. */
export function plainCode(code: string): string {
  return code
    .toUpperCase()
    .replace(/[\s\p{Pd}]/gu, '')
    .replace(/O/g, '0')
    .replace(/[IL]/g, '1');
}
