import { isUtf8 } from 'node:buffer';
// Node 20's own `TextDecoder` reads Windows-1252 as Latin-1, so we use the Encoding Standard's.
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Decodes UTF-8, UTF-16 with a byte order mark, or Windows-1252. The mark is not part of the text. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, isUtf8(bytes) ? 'utf-8' : 'windows-1252');
}

/** Decodes a file that is too large to hold in memory: UTF-8, or UTF-16 with a byte order mark. */
export async function* decodeChunks(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  let decoder;
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(markedEncodingOf(chunk) ?? 'utf-8');
    yield decoder.decode(chunk, { stream: true });
  }
}

/** Returns the encoding that the byte order mark names, or null if the bytes start with none. */
export const markedEncodingOf = getBOMEncoding;

export function isWindows1252(bytes: Uint8Array): boolean {
  return !isUtf8(bytes) && !markedEncodingOf(bytes);
}
