import { z } from 'zod';
import { id, view } from './view';

export const Problem = view('Problem', {
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
  requestId: id,
});
export type Problem = z.infer<typeof Problem>;

export const Health = view('Health', { status: z.literal('ok') });

export const ProjectionView = view('Projection', {
  name: z.string(),
  version: z.int().describe('The live table has this version.'),
  position: z.string(),
  lagSeconds: z.number().describe('Its oldest unprocessed event has this age.'),
  error: z.string().nullable().describe('This says why it stopped, and at which position.'),
  rebuild: z
    .object({
      version: z.int(),
      events: z.int(),
      share: z.number().describe('The share runs from 0 to 1.'),
      error: z.string().nullable(),
    })
    .nullable(),
});
export type ProjectionView = z.infer<typeof ProjectionView>;
