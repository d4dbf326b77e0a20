import {
  jsonEvent,
  type AllStreamRecordedEvent,
  type EventData,
  type RecordedEvent,
} from '@eventstore/db-client';
import { isJsonObject } from '#libs/platform/json';
import type { Append } from '../append';
import { envelopeAt, type ChainedEvent, type Envelope, type Position } from '../envelope';

/** The largest unsigned 64-bit number has this many digits. */
const DIGITS = 20;

type LogPosition = AllStreamRecordedEvent['position'];

/** The rest of the envelope travels as the event's metadata. */
interface Metadata extends Omit<ChainedEvent, 'type' | 'data'> {
  /** The store's id tells our events from those of other applications. */
  readonly store: string;
  /** This is the size of the data's JSON. */
  readonly bytes: number;
  /** If the data was too large, these chunks hold it, and the event's own data is `{}`. */
  readonly chunks?: readonly number[];
}

export type Entry = Append['events'][number];

export type Stored = RecordedEvent & { readonly metadata: Metadata };

/**
 * The server treats an append as a retry if the ids are the same, whatever the data. An id made
 * from the hash is the same only for the very same event.
 */
export function uuidFrom(hash: string): string {
  return hash.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*$/, '$1-$2-8$3-8$4-$5');
}

/** Naming each field is several times faster than a spread. */
export function recordOf(
  { event, json, bytes }: Entry,
  store: string,
  chunks?: readonly number[],
): EventData {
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
  // The data is JSON already, and bytes are sent as they are.
  const data = Buffer.from(chunks ? '{}' : json) as never;
  return jsonEvent({ id: uuidFrom(event.hash), type: event.type, data, metadata: { ...metadata } });
}

/** This is also false for a link to one of our events, or a copy of one in another stream. */
export function isStored(record: RecordedEvent, storeId: string, prefix: string): record is Stored {
  const metadata: unknown = record.metadata;
  return (
    isJsonObject(metadata) &&
    metadata.store === storeId &&
    typeof metadata.stream === 'string' &&
    record.streamId === prefix + metadata.stream
  );
}

export function envelopeOf(record: Stored, data: unknown): Envelope {
  return envelopeAt(positionOf(record), record.metadata, record.type, data);
}

export function positionOf({ position }: RecordedEvent): Position {
  if (!position)
    throw new Error('This EventStoreDB is too old: its events come without positions.');
  return [position.commit, position.prepare]
    .map((part) => String(part).padStart(DIGITS, '0'))
    .join('');
}

export function logPositionOf(position: Position): LogPosition {
  return { commit: BigInt(position.slice(0, DIGITS)), prepare: BigInt(position.slice(DIGITS)) };
}
