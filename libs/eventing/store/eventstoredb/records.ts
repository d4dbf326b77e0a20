import { randomUUID } from 'node:crypto';
import { isJsonObject } from '#libs/platform/json';
import type { Append } from '../append';
import type { ChainedEvent, Envelope } from '../envelope';
import type { LogRecord, NewRecord } from './messages';

/** The rest of the envelope travels as the event's metadata. */
interface Metadata extends Omit<ChainedEvent, 'type' | 'data'> {
  /** The store's id tells our events from those of other applications. */
  readonly store: string;
  /** This is the size of the data's JSON. */
  readonly bytes: number;
  /** If the data was too large, these chunks hold it, and the event's own data is `{}`. */
  readonly chunks?: readonly number[];
}

export type Stored = LogRecord & { readonly metadata: Metadata };

export type Entry = Append['events'][number];

/**
 * The server treats an append as a retry if the ids are the same, whatever the data. An id made
 * from the hash is the same only for the very same event.
 */
export function uuidFrom(hash: string): string {
  const [time, version, variant] = [hash.slice(8, 12), hash.slice(13, 16), hash.slice(17, 20)];
  return `${hash.slice(0, 8)}-${time}-8${version}-8${variant}-${hash.slice(20, 32)}`;
}

/** Here and in `envelopeOf` we name each field, which is several times faster than a spread. */
export function recordOf(
  { event, json, bytes }: Entry,
  store: string,
  chunks: readonly number[] | undefined,
): NewRecord {
  const metadata: Metadata = {
    id: event.id,
    stream: event.stream,
    revision: event.revision,
    schemaVersion: event.schemaVersion,
    at: event.at,
    principalId: event.principalId,
    actor: event.actor,
    correlationId: event.correlationId,
    causationId: event.causationId,
    prevHash: event.prevHash,
    hash: event.hash,
    store,
    bytes,
    chunks,
  };
  return { id: uuidFrom(event.hash), type: event.type, data: chunks ? '{}' : json, metadata };
}

export function envelopeOf({ position, type, metadata }: Stored, data: unknown): Envelope {
  return {
    id: metadata.id,
    stream: metadata.stream,
    revision: metadata.revision,
    position,
    type,
    schemaVersion: metadata.schemaVersion,
    at: metadata.at,
    principalId: metadata.principalId,
    actor: metadata.actor,
    correlationId: metadata.correlationId,
    causationId: metadata.causationId,
    data,
    prevHash: metadata.prevHash,
    hash: metadata.hash,
  };
}

/** Makes an event of our own bookkeeping. */
export function noteOf(type: string, data: object = {}, metadata?: object): NewRecord {
  return { id: randomUUID(), type, data: JSON.stringify(data), metadata };
}

export function jsonOf({ data }: LogRecord): unknown {
  return JSON.parse(data.toString());
}

/** This is also false for a link to one of our events, or a copy of one in another stream. */
export function isStored(record: LogRecord, storeId: string, prefix: string): record is Stored {
  const { metadata } = record;
  return (
    isJsonObject(metadata) &&
    metadata.store === storeId &&
    typeof metadata.stream === 'string' &&
    record.stream === prefix + metadata.stream
  );
}
