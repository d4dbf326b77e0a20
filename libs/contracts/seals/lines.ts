import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MAX_DEPTH, excessIn, parseJson, type Json } from '#libs/platform/json';
import { codeOf, messageOf } from '#libs/platform/logging';
import { decodeChunks } from '#libs/platform/text';

/** An append holds at most 16 MiB, and an escaped byte can take six characters. */
const MAX_LINE_LENGTH = 100 * 1024 * 1024;

/** The file is not an export, or cannot be read beyond some point. */
export class Unreadable extends Error {}

/** An event's data has the depth of a request, beneath the levels of its envelope. */
const MAX_LINE_DEPTH = 2 * MAX_DEPTH;

/** A value takes two bytes with its comma, and a pinned tool set can fill a whole append with values. */
const MAX_LINE_VALUES = 8 * 1024 * 1024;

/** Names the cause if a line was refused for its depth or width. It completes "Line 7 …". */
export function excessOfLine(text: string): string | undefined {
  return excessIn(text, { maxDepth: MAX_LINE_DEPTH, maxValues: MAX_LINE_VALUES });
}

export function jsonIn(text: string, maxDepth = MAX_LINE_DEPTH): Json | undefined {
  try {
    const value = parseJson(text, { maxDepth, maxValues: MAX_LINE_VALUES });
    // If a key occurs twice, a person sees the first value, but the parser keeps the last.
    const plain = JSON.stringify(value);
    return plain === text || membersIn(plain) === membersIn(text) ? value : undefined;
  } catch {
    return undefined;
  }
}

function membersIn(json: string): number {
  return json.replace(/\\./g, '').replace(/"[^"]*"|[^":]+/g, '').length;
}

export interface Line {
  readonly text: string;
  readonly number: number;
  /** This is false for a last line that has no line break. */
  readonly isWhole: boolean;
}

export async function* linesOf(path: string): AsyncIterable<Line> {
  let [rest, number] = ['', 0];
  for await (const piece of textOf(path)) {
    const lines = piece.split(piece.includes('\n') ? '\n' : '\r');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    for (const text of lines) {
      number += 1;
      if (/\S/.test(text)) yield { text, number, isWhole: true };
    }
    if (rest.length > MAX_LINE_LENGTH)
      throw new Unreadable(`Line ${number + 1} is too long to be an event.`);
  }
  if (/\S/.test(rest)) yield { text: rest, number: number + 1, isWhole: false };
}

async function* textOf(path: string): AsyncIterable<string> {
  try {
    const file = await open(path);
    const { buffer: magic } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
    const stored = createReadStream(path);
    const bytes =
      magic.toString('hex') === '1f8b' ? pipeline(stored, createGunzip(), () => undefined) : stored;
    yield* decodeChunks(bytes);
  } catch (error) {
    if (codeOf(error) === 'Z_BUF_ERROR') throw new Unreadable('The compressed file is cut off.');
    throw new Unreadable(`${path} cannot be read: ${messageOf(error)}.`);
  }
}
