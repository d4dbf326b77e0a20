import { binaryEvent, jsonEvent } from '@eventstore/db-client';
import { digestOf, jsonBytes } from '#libs/platform/json';
import type { Append } from '../append';
import type { Connection } from './connection';
import { uuidFrom, type Entry, type Stored } from './records';
import { hideBefore } from './truncations';

/** The server takes appends below 1,048,576 bytes. The rest is room for its own overhead. */
const APPEND_BYTES = 1_000_000;
/** Our further metadata and the server's framing add this much to an event's envelope. */
const OVERHEAD_BYTES = 160;

/** Lists the events whose data must be stored in chunks for the append to fit, the largest first. */
export function oversized({ events }: Append): Entry[] {
  let excess = events.reduce(
    (sum, { event, bytes }) => sum + bytes + jsonBytes({ ...event, data: null }) + OVERHEAD_BYTES,
    -APPEND_BYTES,
  );
  const entries = [];
  for (const entry of events.toSorted((a, b) => b.bytes - a.bytes)) {
    if (excess <= 0) break;
    entries.push(entry);
    excess -= entry.bytes;
  }
  return entries;
}

/**
 * Stores data that is too large for an append as chunks in a separate stream. The chunks are
 * written first and count only once an event refers to them, so the append itself stays atomic.
 */
export class ChunkStore {
  constructor(
    private readonly connection: Connection,
    private readonly prefix: string,
  ) {}

  /** Returns the numbers of the chunks. */
  async put({ event: { stream, revision, hash }, json }: Entry): Promise<number[]> {
    const bytes = Buffer.from(json);
    const numbers = [];
    for (let start = 0; start < bytes.length; start += APPEND_BYTES) {
      const chunk = binaryEvent({
        id: uuidFrom(digestOf([hash, start])),
        type: 'throughline.chunk',
        data: bytes.subarray(start, start + APPEND_BYTES),
        metadata: { revision },
      });
      const number = await this.connection.append(this.streamBeside(stream), [chunk], 'any');
      if (number === undefined)
        throw new Error('The server refused an append that expected nothing.');
      numbers.push(number);
    }
    return numbers;
  }

  /** Returns the event's data, wherever it is stored, or undefined if its chunks are gone. */
  async dataOf({ data, metadata: { stream, chunks } }: Stored): Promise<unknown> {
    if (!chunks) return data;
    const parts: Uint8Array[] = [];
    for (const number of chunks) {
      const chunk = await this.connection.first(this.streamBeside(stream), {
        fromRevision: BigInt(number),
      });
      if (chunk?.revision !== BigInt(number)) return undefined;
      parts.push(chunk.data as Uint8Array);
    }
    return JSON.parse(Buffer.concat(parts).toString());
  }

  /** This also drops the chunks of failed appends, which no event refers to. */
  async truncate(stream: string, beforeRevision: number): Promise<void> {
    const name = this.streamBeside(stream);
    let obsolete = 0;
    await this.connection.readStream(name, {}, (chunk) => {
      const isObsolete = (chunk.metadata as { revision: number }).revision < beforeRevision;
      if (isObsolete) obsolete = Number(chunk.revision) + 1;
      return isObsolete;
    });
    if (obsolete === 0) return;
    // A scavenge spares the last event of a stream, which therefore must not be a chunk.
    const marker = jsonEvent({
      type: 'throughline.chunks_dropped',
      data: {},
      metadata: { revision: -1 },
    });
    await this.connection.append(name, [marker], 'any');
    await hideBefore(this.connection, name, obsolete);
  }

  private streamBeside(stream: string): string {
    return `${this.prefix}aside-${stream}`;
  }
}
