import { hash } from 'node:crypto';

/**
 * Returns the RFC 8785 form of a value, with one extension: a lone surrogate, which the RFC
 * refuses, is written as its lowercase `\udxxx` escape. As in `JSON.stringify`, an undefined member
 * is left out.
 */
export function canonicalize(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (value === null || typeof value === 'boolean') return String(value);
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) throw new TypeError(`JSON cannot represent ${value}`);
    return JSON.stringify(value);
  }
  // Plain loops are faster, and every event that is written or verified passes through here.
  let members = '';
  if (Array.isArray(value)) {
    for (const item of value) members += `${members && ','}${canonicalize(item)}`;
    return `[${members}]`;
  }
  if (typeof value !== 'object' || typeof (value as { toJSON?: unknown }).toJSON === 'function') {
    throw new TypeError(`Only plain data has a canonical form, and this ${typeof value} is not`);
  }
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) members += `${members && ','}${quoted(key)}:${canonicalize(member)}`;
  }
  return `{${members}}`;
}

/** Most texts are ids and words, which need no escape. */
function quoted(text: string): string {
  return text.length <= 64 && /^[\w.:-]*$/.test(text) ? `"${text}"` : JSON.stringify(text);
}

/** Returns the lowercase hex SHA-256 of the canonical form. */
export function digestOf(value: unknown): string {
  return hash('sha256', canonicalize(value));
}

/** Covers every field but `position` and `hash`. The writer and the offline verifier share it. */
export function envelopeHash(envelope: object): string {
  const { position: _, hash: __, ...covered } = envelope as Record<string, unknown>;
  return digestOf(covered);
}
