import type { Readable } from 'node:stream';

/** The range includes both ends. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

export class BlobsUnavailable extends Error {}

/** Stores bytes under ids, each of which is written once. No method holds more than a chunk in memory. */
export abstract class Blobs {
  /** When this returns, the bytes are durable. After a failure, the caller must remove what may have been written. */
  abstract put(id: string, source: AsyncIterable<Uint8Array>): Promise<void>;

  abstract read(id: string, range?: ByteRange): Promise<Readable | undefined>;

  /** Removing a blob that does not exist succeeds. */
  abstract remove(id: string): Promise<void>;

  abstract close(): void;
}
