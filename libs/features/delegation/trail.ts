import {
  Conflict,
  NotFound,
  Origin,
  TooLarge,
  declareStream,
  event,
  id,
  json,
  type EventOf,
} from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';
import { Examination } from '#libs/identity';
import { jsonBytes, type Json } from '#libs/platform/json';

const TRAIL_STREAM = declareStream(
  'trail-<id>',
  "It holds one upload of a device's offline work.",
  {
    'trail.entry_received': event('The device sent an entry of its trail.', {
      deviceId: id,
      entry: json.describe(
        'This is the entry as the device wrote it, or its text if that was not JSON.',
      ),
    }),
    'trail.examined': event('The core examined the whole upload. No entry follows.', Examination),
    'trail.deleted': event('This is the tombstone.', { deviceId: id, origin: Origin }),
  },
);

export type TrailStreamEvent = EventOf<typeof TRAIL_STREAM>;

const MAX_BYTES = 256 * 1024 * 1024;

/** A trail that a device has uploaded. It is evidence, and only auditors read it. */
export interface Trail {
  readonly principalId: string | null;
  readonly deviceId: string;
  readonly received: number;
  readonly bytes: number;
  readonly examination: Examination | null;
  readonly isDeleted: boolean;
}

export const trails: Aggregate<Trail, TrailStreamEvent> = {
  category: 'trail',
  foldVersion: 1,
  events: new Catalogue(TRAIL_STREAM),
  evolve(before, { type, data, principalId }) {
    const { deviceId } = data;
    const empty = { principalId, deviceId, received: 0, bytes: 0, examination: null };
    if (type === 'trail.deleted') return { ...empty, isDeleted: true };
    const trail = before ?? { ...empty, isDeleted: false };
    if (type === 'trail.examined') return { ...trail, examination: data };
    return { ...trail, received: trail.received + 1, bytes: trail.bytes + jsonBytes(data.entry) };
  },
};

/** Stores the entries that the trail lacks, provided that they directly follow those that it has. */
export function receiveEntries(
  trail: Trail | undefined,
  deviceId: string,
  from: number,
  entries: readonly Json[],
): TrailStreamEvent[] {
  const { received = 0, bytes = 0, examination, isDeleted } = trail ?? {};
  if (isDeleted) throw new Conflict('trail_deleted', 'This trail has been erased.');
  if (examination || from > received) return [];
  if (bytes + jsonBytes(entries) > MAX_BYTES)
    throw new TooLarge(`A trail holds at most ${MAX_BYTES} bytes.`);
  return entries
    .slice(received - from)
    .map((entry) => ({ type: 'trail.entry_received', data: { deviceId, entry } }));
}

export function deleteTrail(
  trail: Trail | undefined,
  principalId: string,
  origin: Origin,
): TrailStreamEvent[] {
  const { deviceId, isDeleted } = trailOf(principalId, trail);
  return isDeleted ? [] : [{ type: 'trail.deleted', data: { deviceId, origin } }];
}

export function trailOf(principalId: string, trail: Trail | undefined): Trail {
  if (trail?.principalId !== principalId) throw new NotFound('trail');
  return trail;
}
