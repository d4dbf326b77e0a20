import { binaryOf, hasParts, textOf, withoutBinaries } from '#libs/contracts';
import { MAX_DEPTH, depthOf, jsonBytes, type Json } from '#libs/platform/json';

/** We reserve this much for the fields of each binary part, beside its base64, when output is cut. */
const PART_BYTES = 1024;

interface Room {
  /** The output may take this much, not counting the bytes of its binary parts. */
  readonly textBytes: number;
  /** The binary parts may take this much together. */
  readonly binaryBytes: number;
  /** A part whose bytes do not fit gets this explanation. */
  readonly omitted: string;
}

/** The call has already run, so output that is too large or too deep is cut and marked, not refused. */
export function fitOutput(output: Json, { textBytes, binaryBytes, omitted }: Room): Json {
  const rest = withoutBinaries(output, omitted);
  const restFits = jsonBytes(rest) <= textBytes && depthOf(rest) < MAX_DEPTH;
  if (restFits && jsonBytes(output) <= binaryBytes) return output;
  if (!hasParts(output) || !hasParts(rest)) return restFits ? rest : cut(rest, textBytes);

  const kept = binaryPartsWithin(output.content, binaryBytes);
  if (restFits) return { ...rest, content: rest.content.map((part, n) => kept.get(n) ?? part) };
  const files = [...kept.values()].slice(0, textBytes / PART_BYTES / 2);
  if (files.length === 0) return cut(rest, textBytes);
  const others = {
    ...rest,
    content: rest.content.filter((_, n) => !files.includes(kept.get(n) ?? null)),
  };
  const text = cut(others, textBytes - (files.length + 1) * PART_BYTES);
  return { content: [...files, { type: 'text', text }] };
}

function binaryPartsWithin(parts: readonly Json[], maxBytes: number): Map<number, Json> {
  const kept = new Map<number, Json>();
  let room = maxBytes;
  for (const [n, part] of parts.entries()) {
    const bytes =
      binaryOf(part) && depthOf({ content: [part] }) < MAX_DEPTH ? jsonBytes(part) : Infinity;
    if (bytes > room) continue;
    kept.set(n, part);
    room -= bytes;
  }
  return kept;
}

function cut(output: Json, maxBytes: number): string {
  const mark = `… [cut by the device: the output had ${jsonBytes(output)} bytes]`;
  let text = textOf(output).slice(0, maxBytes);
  while (jsonBytes(text + mark) > maxBytes) text = text.slice(0, text.length * 0.9);
  return text + mark;
}
