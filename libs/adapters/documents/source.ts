import { isUtf8 } from 'node:buffer';
import { ENCODING_WARNING } from '#libs/contracts/vocabulary';
import { decodeText, isWindows1252, markedEncodingOf } from '#libs/platform/text';

/** A file that is read by ranges, so that a large one need not be held in memory. */
export interface Source {
  readonly bytes: number;
  /** `end` is excluded. It lies after `start`, and within the file. */
  read(start: number, end: number): Promise<Buffer>;
}

export function sourceOf(buffer: Buffer): Source {
  return {
    bytes: buffer.length,
    read: (start, end) => Promise.resolve(buffer.subarray(start, end)),
  };
}

export async function rangeOf(source: Source, start: number, end: number): Promise<Buffer> {
  const last = Math.min(end, source.bytes);
  return start < last ? source.read(start, last) : Buffer.alloc(0);
}

/** A character takes at most four bytes, so the next one starts at most this far from any offset. */
const SLACK = 3;

export interface TextPart {
  readonly text: string;
  readonly isUtf8: boolean;
  /** A part that was read as Windows-1252 has a warning. */
  readonly warning?: string;
  readonly nextOffset: number | null;
}

/** Reads the characters that start within `length` bytes from `offset`, and none of the rest. */
export async function readTextPart(
  source: Source,
  offset: number,
  length: number,
): Promise<TextPart> {
  const [head, bytes] = await Promise.all([
    rangeOf(source, 0, 2),
    rangeOf(source, offset, offset + length + SLACK + 2),
  ]);
  const utf16 = markedEncodingOf(head);
  const startsCharacter = (at: number): boolean => {
    if (!utf16) return (bytes[at] ?? 0) >> 6 !== 0b10;
    const highByte = bytes[utf16 === 'utf-16le' ? at + 1 : at] ?? 0;
    return (offset + at) % 2 === 0 && highByte >> 2 !== 0b110111;
  };
  // In Windows-1252, a run of signs such as "€€€€" looks like the inside of a UTF-8 character.
  const boundaryFrom = (at: number): number =>
    Array.from({ length: SLACK + 1 }, (_, step) => at + step).find(startsCharacter) ?? at;

  const [start, end] = [offset === 0 ? 0 : boundaryFrom(0), boundaryFrom(length)];
  const part = bytes.subarray(start, end);
  const marked = utf16 && offset > 0 ? Buffer.concat([head, part]) : part;
  return {
    text: decodeText(marked),
    ...(isWindows1252(marked) && { warning: ENCODING_WARNING }),
    isUtf8: isUtf8(part),
    nextOffset: offset + end < source.bytes ? offset + end : null,
  };
}
