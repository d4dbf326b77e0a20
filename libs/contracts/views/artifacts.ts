import { z } from 'zod';
import { Origin } from './identity';
import { id, instant, trust, view } from './view';

const file = { id, name: z.string(), mediaType: z.string(), bytes: z.int() };

export const Attachment = view('Attachment', file);
export type Attachment = z.infer<typeof Attachment>;

export const ArtifactView = view('Artifact', {
  ...file,
  sha256: z.string().describe('The digest of the bytes is in hex, and is also their `ETag`.'),
  trust,
  origin: Origin,
  sessionId: id.nullable().describe('The artifact is deleted with this session.'),
  storedAt: instant,
});
export type ArtifactView = z.infer<typeof ArtifactView>;
