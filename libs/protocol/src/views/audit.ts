import { z } from 'zod';
import { Origin } from './identity';
import { id, instant, view } from './view';

export const EnvelopeView = view('Envelope', {
  id,
  stream: z.string(),
  revision: z.int(),
  position: z.string(),
  type: z.string(),
  schemaVersion: z.int(),
  at: instant,
  principalId: id.nullable(),
  actor: Origin.nullable(),
  correlationId: id.nullable(),
  causationId: id.nullable(),
  data: z.unknown(),
  prevHash: z.string().nullable(),
  hash: z.string(),
});
export type EnvelopeView = z.infer<typeof EnvelopeView>;
