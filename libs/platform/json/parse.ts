import type { Json } from './json';

export const MAX_DEPTH = 64;

/** Its message completes a sentence whose subject is the input: "The body is not valid JSON". */
export class UnacceptableJson extends Error {}

const utf8 = new TextDecoder('utf-8', { fatal: true });

interface JsonLimits {
  readonly maxDepth?: number;
  /** The name of an object's member counts as a value too. */
  readonly maxValues?: number;
}

/** Parses JSON from outside, and refuses whatever could not be hashed and stored as it is. */
export function parseJson(input: string | Uint8Array, limits: JsonLimits = {}): Json {
  const text = typeof input === 'string' ? input : decode(input);
  const excess = excessIn(text, limits);
  if (excess) throw new UnacceptableJson(excess);
  const value = parseSyntax(text);
  assertFinite(value);
  return value;
}

/**
 * Says which limit a JSON text exceeds, in the form of an `UnacceptableJson` message. It does not
 * parse, because a parser would first build every value, at up to fifty bytes of memory for each
 * byte of text.
 */
export function excessIn(
  text: string,
  { maxDepth = MAX_DEPTH, maxValues = Infinity }: JsonLimits,
): string | undefined {
  let depth = 0;
  let values = 1;
  for (let at = 0; at < text.length; at += 1) {
    const character = text[at];
    if (character === '"') at = endOfString(text, at);
    else if (character === ',' || character === ':') values += 1;
    else if (character === ']' || character === '}') depth -= 1;
    else if (character === '[' || character === '{') {
      depth += 1;
      // A value follows each comma, and each bracket that is not closed at once.
      if (text[at + 1] !== ']' && text[at + 1] !== '}') values += 1;
    }
    if (depth > maxDepth) return `exceeds the nesting depth limit of ${maxDepth}`;
    if (values > maxValues) return `is over the limit of ${maxValues} values`;
  }
  return undefined;
}

/** A quote closes the string unless an odd number of backslashes stands before it. */
function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === '\\') backslashes += 1;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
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

function assertFinite(value: Json): void {
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new UnacceptableJson('holds a number too large to represent');
  }
  if (typeof value !== 'object' || value === null) return;
  for (const member of Object.values(value)) assertFinite(member);
}
