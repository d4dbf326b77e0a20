import { z } from 'zod';
import { declareStream, event, id, type EventOf } from '#libs/contracts';
import { SEAL_STREAM, SEAL_TYPE, Seal } from '#libs/contracts/seals';
import { Catalogue, type Aggregate } from '#libs/eventing';

const ERASURE_STREAM = declareStream(
  'erasure-<id of a session, or name of any other stream>',
  'A truncation is not an event, so this stream records that one has happened.',
  {
    'erasure.finished': event(
      'All events before the tombstone of this session or stream have been removed.',
      z.union([z.object({ sessionId: id }), z.object({ stream: z.string() })]),
    ),
  },
);

export type ErasureEvent = EventOf<typeof ERASURE_STREAM>;

export const erasures: Aggregate<true, ErasureEvent> = {
  category: 'erasure',
  foldVersion: 1,
  events: new Catalogue(ERASURE_STREAM),
  evolve: () => true,
};

const SEALS = declareStream(SEAL_STREAM, 'Each log has one, and every export holds it whole.', {
  [SEAL_TYPE]: event('The core signed the last events of these streams.', Seal),
});

export const seals: Aggregate<{ rotations: number; nextKey: string }, EventOf<typeof SEALS>> = {
  category: 'seal',
  foldVersion: 1,
  events: new Catalogue(SEALS),
  evolve: (sealing, { data: { key, nextKey } }) => ({
    rotations: (sealing?.rotations ?? 0) + (key === nextKey ? 0 : 1),
    nextKey,
  }),
};
