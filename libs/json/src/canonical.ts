import { hash } from 'node:crypto';

/**
 * The RFC 8785 form of a value, with one extension: a lone surrogate, which the RFC refuses, is
 * written as its lowercase `\udxxx` escape. As in `JSON.stringify`, an undefined member is absent.
 */
export function canonicalize(value: unknown): string {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') {
    return JSON.stringify(value);
  }
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) throw new TypeError(`JSON cannot represent ${value}`);
    return JSON.stringify(value);
  }
  if (Array.isArray(value)) return `[${Array.from(value, canonicalize).join(',')}]`;
  if (typeof value !== 'object' || typeof Reflect.get(value, 'toJSON') === 'function') {
    throw new TypeError(`Only plain data has a canonical form, and this ${typeof value} is not`);
  }
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, member]) => `${JSON.stringify(key)}:${canonicalize(member)}`);
  return `{${members.join(',')}}`;
}

/** Lowercase hex SHA-256 of the canonical form. */
export function digestOf(value: unknown): string {
  return hash('sha256', canonicalize(value));
}
