import { randomBytes } from 'node:crypto';
import { NotFound } from '#libs/contracts';
import { digestOf } from '#libs/platform/json';

const ID_DIGITS = 24;

/** The pattern has no anchors, so that it can be part of a larger one. */
export const ID_PATTERN = `[0-9a-f]{${ID_DIGITS}}`;
const WHOLE_ID = new RegExp(`^${ID_PATTERN}$`);

export function newId(): string {
  return randomBytes(ID_DIGITS / 2).toString('hex');
}

/** The same parts always give the same id, which makes creating a thing idempotent. */
export function derivedId(...parts: readonly unknown[]): string {
  return digestOf(parts).slice(0, ID_DIGITS);
}

export function isId(text: string): boolean {
  return WHOLE_ID.test(text);
}

/** Keeps text that is not an id away from stream names and queries. */
export function checkedId(text: string, what: string): string {
  if (!isId(text)) throw new NotFound(what);
  return text;
}
