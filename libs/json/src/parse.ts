import type { Json } from './json';

export const MAX_DEPTH = 64;

/** Its message completes a sentence whose subject is the input: "The body is not valid JSON". */
export class UnacceptableJson extends Error {}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Parses JSON from outside, and refuses whatever could not be hashed and stored as it is. */
export function parseJson(input: string | Uint8Array, maxDepth = MAX_DEPTH): Json {
  const value = parseSyntax(typeof input === 'string' ? input : decode(input));
  assertStorable(value, maxDepth);
  return value;
}

function decode(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new UnacceptableJson('is not valid UTF-8');
  }
}

function parseSyntax(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    // The engine's own message quotes the input, which must not reach a log.
    const where = / at position \d+/.exec(String(error))?.[0] ?? '';
    throw new UnacceptableJson(`is not valid JSON${where}`);
  }
}

function assertStorable(value: Json, levelsLeft: number): void {
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new UnacceptableJson('holds a number too large to represent');
  }
  if (typeof value !== 'object' || value === null) return;
  if (levelsLeft === 0) {
    throw new UnacceptableJson(`exceeds the nesting depth limit of ${MAX_DEPTH}`);
  }
  for (const member of Object.values(value)) assertStorable(member, levelsLeft - 1);
}
