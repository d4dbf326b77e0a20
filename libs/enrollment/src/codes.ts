import { randomInt } from 'node:crypto';
import type { DeploymentKey } from '#libs/settings';

/** Crockford's base 32, which leaves out the letters that people confuse. */
const ALPHABET = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';

/** 60 bits, as three groups of four. */
export function newCode(): string {
  const group = (): string =>
    Array.from({ length: 4 }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join('');
  return [group(), group(), group()].join('-');
}

/** A keyed hash: the log alone does not allow a search for the code. */
export function enrollmentIdOf(code: string, key: DeploymentKey): string {
  return key.keyedHash('enrollment', plainCode(code));
}

/** Forgives how a code was typed. */
export function plainCode(code: string): string {
  return code
    .toUpperCase()
    .replace(/[\s\p{Pd}]/gu, '')
    .replace(/O/g, '0')
    .replace(/[IL]/g, '1');
}
